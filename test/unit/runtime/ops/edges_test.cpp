// test/python/test_torch_operators.py compares these with PyTorch.
#include "runtime/ops/edges/edges.h"

#include "testing/device_test.h"
#include "testing/fault_sweep.h"

namespace spargo::testing {
namespace {

SPARGO_DEVICE_SUITE(Edges);

/// Node 0 hears twice from node 2 and once from node 1. Node 1 hears nothing.
Tensors sample() {
  return {denseTensor<std::int64_t>({4}, {0, 2, 0, 0}),
          denseTensor<std::int64_t>({4}, {2, 0, 1, 2}),
          denseTensor<float>({3, 1, 2}, {1, 2, 4, 8, 16, 32}),
          denseTensor<float>({4, 1}, {1, 2, 3, -1})};
}

Tensor sum(Context& context, const Tensors& in, Fold fold) {
  const Scalar nodes = 3;
  return edgeSum(context, groupEdges(context, in[0], in[1], nodes, nodes), in[2],
                 {ElementType::F32, in[2].shape()}, &in[3], {}, fold, false, false);
}

TEST_P(Edges, FoldWeightedFeaturesInTheCallersOrder) {
  using ::testing::ElementsAre;
  EXPECT_THAT(valuesOf<float>(sum(context(), sample(), Fold::Add)),
              ElementsAre(12, 24, 0, 0, 2, 4));
  EXPECT_THAT(valuesOf<float>(sum(context(), sample(), Fold::Min)),
              ElementsAre(-16, -32, 0, 0, 2, 4));
}

TEST_P(Edges, SurviveEachFault) {
  sweepFaults(context().device(), context().options(), sample(),
              [](Context& on, const Tensors& in) { return Tensors{sum(on, in, Fold::Max)}; });
}

}  // namespace
}  // namespace spargo::testing
