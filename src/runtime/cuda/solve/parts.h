// The parts of CUDA's SolveKernels.
#pragma once

#include <memory>

#include "runtime/kernels/solve.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::cuda {

/// A triangle's rows by *level*: a row's is one more than the highest among the rows that it needs.
struct LevelOrder {
  /// A row's team has a lane for every so many entries, up to a warp.
  static constexpr int kEntriesPerLane = 4;
  /// A key is the level times this, plus the logarithm of the row's lanes.
  static constexpr int kKeysPerLevel = 8;

  structure::Indices rows;  ///< In the matrix's index width.
  structure::Indices keys;  ///< Of those rows, ascending.
  std::int64_t levels;
};

/// Made once for a pattern, which waits for the device.
std::shared_ptr<const LevelOrder> levelOrderOf(Context& context, const CsrOperand& matrix,
                                               bool upper);

void colourInOrder(Context& context, const CsrOperand& graph, DevicePtr labels);
void aggregateAroundRoots(Context& context, const CsrOperand& graph, DevicePtr labels);
void solveByLevels(Context& context, const SolveOperands& operands);
void factoriseByLevels(Context& context, const FactorOperands& operands);
std::optional<std::int64_t> firstZeroPivot(Context& context, const CsrOperand& matrix);

/// False, with a remark, if cuSPARSE cannot take it.
bool trySolveOnVendor(Context& context, const SolveOperands& operands);

}  // namespace spargo::cuda
