// What a device does for each index of a range: steps write, and predicates choose.
// Index arrays carry their width as a run-time value, so each exists once.
#pragma once

#include <cstdint>
#include <variant>

#include "runtime/core/device.h"
#include "runtime/core/scalar.h"
#include "support/element_type.h"

namespace spargo {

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

/// The numbers are those of the dialect's FoldKind.
enum class Fold : std::int32_t { Add, Mul, Min, Max, Last, MinNumber, MaxNumber, And, Or, Xor };

/// How two values become one. A minimum or maximum with NaN is NaN, unless it is of numbers.
struct Folding {
  Fold fold = Fold::Add;
  bool isUnsigned = false;
};

/// What to do for one index i. Devices share the bodies, in kernels/*_steps.h.
namespace step {

/// out[i] = in[places[i]]
struct Gather {
  IndexArray out, in, places;
};

/// out[i] = in[i] / divisor % modulus, where a modulus of 0 means none.
struct Digit {
  IndexArray out, in;
  std::int64_t divisor, modulus;
  std::int32_t shift;  ///< The divisor's logarithm if that is whole, else -1.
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

/// out[to[i]] = in[from[i]], or zero where from[i] is negative.
struct Move {
  DevicePtr out, in;
  std::int32_t elementBytes;
  IndexArray to, from;
};

/// Copies one element. On each side it lies at the sum of i's digits times that side's strides.
/// The last digit varies fastest.
struct Permute {
  DevicePtr out, in;
  std::int32_t elementBytes, digits;
  std::int64_t sizes[kMaxLevels], outStrides[kMaxLevels], strides[kMaxLevels];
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

/// Clears all but the two largest magnitudes in group i of a row-major matrix whose rows are cut
/// into fours. NaN counts as largest, and of equals the first stays.
struct PruneFours {
  DevicePtr out;
  ElementType type;
  std::int32_t elementBytes;
  std::int64_t columns;
};

/// Whether such a group has fewer than `least` nonzeros, or more than `most`.
struct NonzerosOutside {
  ValueArray in;
  std::int64_t columns;
  std::int32_t least, most;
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

/// out[i] = (in[i] - offset) / stride if that is whole and in [0, size), else -1.
struct Renumber {
  IndexArray out, in;
  std::int64_t offset, stride, size;
};

/// out[i] = the place of the keys wanted[..][i] among ascending keys, or -1. With `positions`,
/// only the places of group groups[i] are searched.
struct Locate {
  IndexArray out, positions, groups;
  std::int64_t total;
  std::int32_t keyCount;
  IndexArray keys[kMaxLevels], wanted[kMaxLevels];
};

/// out[i] = the first place in [lows[i], highs[i]) whose item is not below wanted[i] + shift, or
/// else the end of that range. The items ascend within it.
struct Narrow {
  IndexArray out, items, lows, highs, wanted;
  std::int64_t shift;
};

/// out[i] and firsts[i] = how many coordinates of group groups[i] lie in [low, high), and where
/// the first of them is. Without `coordinates` all do.
struct Spans {
  IndexArray out, firsts, positions, groups, coordinates;
  std::int64_t low, high;
};

// The next four see arrays as [outer][middle][inner], and i as the place (o, k, j).

/// out[o][k][j] = in[o][indices[k]][j], where the middles are `count` and `size`.
struct Take {
  DevicePtr out, in;
  std::int32_t elementBytes;
  IndexArray indices;
  std::int64_t count, size, inner;
};

/// The reverse: folds in[o][k][j] into out[o][indices[k]][j]. No index may repeat.
struct Scatter {
  ValueArray out;
  DevicePtr in;
  IndexArray indices;
  std::int64_t count, size, inner;
  Folding folding;
};

/// out[o][k][j] = the fold of in[o][order[p]][j] over the p of run k, which ends where the next
/// starts. Without `starts` each run has kChunk items. The middle of `in` is `size`.
struct FoldRuns {
  static constexpr int kChunkBits = 4, kChunk = 1 << kChunkBits, kMostTiers = 8;

  ValueArray out;
  DevicePtr in;
  IndexArray order, starts;
  std::int64_t runs, total, size, inner;
  Folding folding;
  /// Shortcuts through long runs: tier t has the folds of each kChunk^(t + 1) items.
  std::int32_t tierCount;
  DevicePtr tiers[kMostTiers];
};

/// The running fold through chunk k of a middle of `size`. It goes on from carries[o][k - 1][j].
struct ScanChunks {
  ValueArray out;
  DevicePtr in, carries;
  std::int64_t chunk, size, inner;
  Folding folding;
};

/// Complex numbers are ordered by three keys, of which the last counts most.
enum class KeyPart : std::int32_t { Imaginary, Real, HasNan };

/// out[i] = an unsigned integer that is ordered as in[order[i]] is, with NaN last.
struct OrderKey {
  IndexArray out;
  ValueArray in;
  IndexArray order;
  KeyPart part;
  bool isUnsigned, descending;
};

/// out[i] = how many of `count` sorted items lie below needles[i], or with `right` not above it.
struct Search {
  IndexArray out;
  ValueArray items, needles;
  std::int64_t count;
  bool isUnsigned, right;
};

/// Whether run i, of those that FoldRuns takes, has over `limit` items.
struct LongRun {
  IndexArray starts;
  std::int64_t runs, total, limit;
};

/// The opposite of Outside.
struct Inside {
  IndexArray in;
  std::int64_t last;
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

using Step =
    std::variant<step::Gather, step::Digit, step::Affine, step::FillGroups, step::Move,
                 step::Permute, step::Cast, step::Scale, step::PruneFours, step::SkipZeros,
                 step::Renumber, step::Locate, step::Narrow, step::Spans, step::Take, step::Scatter,
                 step::FoldRuns, step::ScanChunks, step::OrderKey, step::Search>;
using Predicate = std::variant<step::Outside, step::Compare, step::Nonzero, step::NonzerosOutside,
                               step::LongRun, step::Inside>;

}  // namespace spargo
