// The few primitives from which every change of structure is composed (ops/structure).
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/kernels/steps.h"
#include "support/function_ref.h"

namespace spargo {

class Context;

/// What one pass over an array of indices finds.
struct Survey {
  std::int64_t least = INT64_MAX, most = INT64_MIN;
  /// How many items are not above the one before them.
  std::int64_t disorder = 0;
  /// Two independent hashes of the items and their places, whatever their width.
  std::uint64_t hashes[2] = {};
};

/// Copies runs of entries. Run s has offsets[s + 1] - offsets[s] of them, and goes from firsts[s]
/// to targets[s].
struct RunCopy {
  IndexArray offsets, firsts, targets;
  std::int64_t runs;
  IndexArray coordinatesOut, coordinates;
  std::int64_t shift;  ///< Added to each coordinate.
  DevicePtr valuesOut, values;
  std::int32_t elementBytes;
};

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

  /// The inverse: starts[s] = how many of the ascending `owners` are below bounds[s], for s below
  /// `segments`. The bounds ascend too. Here `count` may be 0.
  virtual void compress(Context& context, IndexArray starts, std::int64_t segments,
                        IndexArray bounds, IndexArray owners, std::int64_t count) = 0;

  /// Waits for the device.
  virtual Survey survey(Context& context, IndexArray items, std::int64_t count) = 0;

  /// `count` is the number of entries in all the runs.
  virtual void copyRuns(Context& context, std::int64_t count, const RunCopy& copy) = 0;

  /// Runs a scatter whose indices may repeat. Does nothing and returns false if the device has no
  /// way to, or none that the options allow.
  virtual bool scatterRepeats(Context& context, std::int64_t count, const step::Scatter& step) = 0;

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
