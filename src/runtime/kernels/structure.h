// The few primitives from which every change of sparse format is composed (ops/structure).
// Index arrays carry their width as a run-time value, so each primitive exists once.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "runtime/core/device.h"
#include "runtime/core/scalar.h"
#include "support/element_type.h"
#include "support/function_ref.h"

namespace spargo {

class Context;

/// Integers of 1, 2, 4 or 8 bytes, as in Format. Without data it reads as 0, 1, 2, ...
struct IndexArray {
  DevicePtr data;
  std::int32_t bytes = 8;
};

struct ValueArray {
  DevicePtr data;
  ElementType type = ElementType::F32;
};

/// Element (i, j) lies at i * rowStride + j * columnStride. One of the strides is 1.
struct StridedMatrix {
  DevicePtr data;
  std::int64_t rowStride = 0, columnStride = 0;
};

inline constexpr int kMaxLevels = 16;

/// What to do for one index i. kernels/structure_steps.h has the bodies, which devices share.
namespace step {

/// out[i] = in[places[i]]
struct Gather {
  IndexArray out, in, places;
};

/// out[i] = in[i] / divisor % modulus, where a modulus of 0 means none.
struct Digit {
  IndexArray out, in;
  std::int64_t divisor, modulus;
};

/// out[i] = a[i] * scaleA + b[i] * scaleB + offset
struct Affine {
  IndexArray out, a, b;
  std::int64_t scaleA, scaleB, offset;
};

/// Gives group i exactly `stored` ascending coordinates: its own, and the lowest free ones.
struct FillGroups {
  IndexArray out;    ///< Written: `stored` coordinates a group.
  IndexArray slots;  ///< Written: where in `out` each of `coordinates` went.
  IndexArray positions, coordinates;
  std::int32_t stored;
};

/// out[to[i]] = in[from[i]]
struct Move {
  DevicePtr out, in;
  std::int32_t elementBytes;
  IndexArray to, from;
};

/// out[i] = in[the sum of i's digits times their strides]. The last digit varies fastest.
struct Permute {
  DevicePtr out, in;
  std::int32_t elementBytes, digits;
  std::int64_t sizes[kMaxLevels], strides[kMaxLevels];
};

/// out[i] = in[i], converted.
struct Cast {
  ValueArray out, in;
  bool conjugate;
};

/// out[i] = factor * in[i], all in the type of `out`.
struct Scale {
  ValueArray out;
  DevicePtr in;
  Scalar factor;
};

/// out[i] = the sum of in[order[k]] over the k of run i, which ends where the next one starts.
struct SumRuns {
  ValueArray out;
  DevicePtr in;
  IndexArray order, starts;
  std::int64_t runs, total;
};

/// Clears all but the two largest magnitudes in group i of a row-major matrix whose rows are cut
/// into fours. NaN counts as largest, and of equals the first stays.
struct PruneFours {
  DevicePtr out;
  ElementType type;
  std::int32_t elementBytes;
  std::int64_t columns;
};

/// Whether such a group has more than two nonzeros.
struct CrowdedFour {
  ValueArray in;
  std::int64_t columns;
};

/// Where the dense product out = alpha a b + beta before is not finite, sums it again without the
/// zeros of `a`. `a` is row-major, and `before` is laid out like `out`, or null to leave it out.
struct SkipZeros {
  ValueArray out, a, b;
  DevicePtr before;
  std::int64_t rows, depth, columns;
  bool isOutColumnMajor, isBColumnMajor;
  Complex<double> alpha, beta;
};

/// Whether in[i] lies outside [0, last].
struct Outside {
  IndexArray in;
  std::int64_t last;
};

/// Whether the keys at i, most significant first, stand in one of the chosen relations to those at
/// i - 1. Index 0 counts as greater.
struct Compare {
  enum Relation : std::uint8_t { Less = 1, Equal = 2, Greater = 4 };
  int relations;
  std::int32_t keyCount;
  IndexArray keys[kMaxLevels];
};

struct Nonzero {
  ValueArray in;
};

}  // namespace step

using Step = std::variant<step::Gather, step::Digit, step::Affine, step::FillGroups, step::Move,
                          step::Permute, step::Cast, step::Scale, step::SumRuns, step::PruneFours,
                          step::SkipZeros>;
using Predicate = std::variant<step::Outside, step::Compare, step::Nonzero, step::CrowdedFour>;

/// Work goes on the context's stream. Every count is positive.
class StructureKernels {
public:
  virtual ~StructureKernels() = default;

  /// Runs the step for each index below `count`, in any order.
  virtual void forEach(Context& context, std::int64_t count, const Step& step) = 0;

  /// The lowest index below `count` at which the predicate holds. Waits for the device.
  virtual std::optional<std::int64_t> findFirst(Context& context, std::int64_t count,
                                                const Predicate& predicate) = 0;

  /// Writes all such indices, ascending, to the array that `allocate` gives for their number.
  /// Waits for the device.
  virtual void select(Context& context, std::int64_t count, const Predicate& predicate,
                      FunctionRef<IndexArray(std::int64_t)> allocate) = 0;

  /// Replaces each of `count` int64_t by the sum of those before it.
  virtual void scan(Context& context, DevicePtr numbers, std::int64_t count) = 0;

  /// owners[i] = the last segment that starts at or before i, for i below `count`. starts[0] is 0.
  virtual void expand(Context& context, IndexArray owners, std::int64_t count, IndexArray starts,
                      std::int64_t segments) = 0;

  /// The inverse: starts[s] = how many of the ascending `owners` are below s, for s below
  /// `segments`. Here `count` may be 0.
  virtual void compress(Context& context, IndexArray starts, std::int64_t segments,
                        IndexArray owners, std::int64_t count) = 0;

  struct SortArrays {
    DevicePtr keys, payload;
  };
  /// A stable sort by keys below 2^bits. All four arrays hold int64_t if `wide`, else int32_t.
  virtual void sort(Context& context, SortArrays out, SortArrays in, std::int64_t count, int bits,
                    bool wide) = 0;

  /// Copies between matrices of any layout.
  virtual void copyMatrix(Context& context, StridedMatrix to, StridedMatrix from, std::int64_t rows,
                          std::int64_t columns, std::int32_t elementBytes) = 0;
};

}  // namespace spargo
