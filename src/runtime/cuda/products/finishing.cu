#include <algorithm>

#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/planning.h"

namespace spargo::cuda {
namespace {

template <typename Sum>
__global__ void finishElements(Sum* values, DenseOperand shape, TypedSpec<Sum> spec,
                               FollowingDot<Sum> dot) {
  const std::int64_t run = shape.columnMajor ? shape.rows : shape.columns;
  Sum terms{};
#pragma unroll 4
  for (auto i = globalThread(); i < shape.rows * shape.columns; i += gridDim.x * blockDim.x) {
    Sum value = values[i];
    if (spec.hasEpilogue)
      values[i] = value = shape.columnMajor ? spec.epilogue(value, i % run, i / run)
                                            : spec.epilogue(value, i / run, i % run);
    terms += dot.termOf(i, value);
  }
  dot.finish(terms);
}

template <typename Sum>
void launchFinish(Context& context, const DenseOperand& output, const ProductSpec& spec) {
  constexpr std::int64_t kMostBlocks = 1024;
  Grid grid = gridOver(output.rows * output.columns);
  grid.blocks = std::min(grid.blocks, kMostBlocks);
  launch(context, finishElements<Sum>, grid, address<Sum>(output.values), output,
         typedSpec<Sum>(context, spec), FollowingDot<Sum>(context, spec, grid.blocks));
}

}  // namespace

void finishAfterwards(Context& context, const DenseOperand& output, const ProductSpec& spec) {
  if (spec.hasEpilogue() || spec.dot)
    (output.type == ElementType::F64 ? launchFinish<double> : launchFinish<float>)(context, output,
                                                                                   spec);
}

std::shared_ptr<DotScratch> DotScratch::of(Context& context, std::int64_t count) {
  auto scratch = context.scratch().obtain<DotScratch>(
      0, [&] { return DotScratch{.arrivals = allocateFilled(context, 1, sizeof(unsigned), 0)}; });
  if (scratch->parts.bytes() < count * sizeof(double))
    scratch->parts = context.allocate(count * sizeof(double));
  return scratch;
}

}  // namespace spargo::cuda
