// test/python/test_numpy.py compares the factors with NumPy's.
#include "runtime/ops/dense/factorisations.h"

#include "testing/device_test.h"
#include "testing/fault_sweep.h"

namespace spargo::testing {
namespace {

SPARGO_DEVICE_SUITE(Factorisations);

Tensor twoMatrices() { return denseTensor<double>({2, 2, 2}, {4, 2, 2, 5, 1, 2, 2, 8}); }

TEST_P(Factorisations, SolveEachMatrixOfAStackAsItsRowsRead) {
  const Tensor a = denseTensor<double>({2, 2, 2}, {0, 2, 4, 0, 1, 2, 0, 1});
  const Tensor b = denseTensor<double>({2, 2, 1}, {2, 8, 7, 3});
  EXPECT_EQ(valuesOf<double>(denseSolve(context(), a, b, false, false, false)),
            (std::vector<double>{2, 1, 1, 3}));
  EXPECT_THAT([&] { denseSolve(context(), a, b, true, false, false); },
              failsWith("Singular matrix (number 0)"));
}

TEST_P(Factorisations, RefuseWhatLapackCannotTake) {
  const Tensor whole = denseTensor<std::int32_t>({1, 1, 1}, {1});
  EXPECT_THAT([&] { decompose(context(), whole, Decomposition::Lu, false, false); },
              failsWith("f32, f64 or complex"));
  const Tensor wide = denseTensor<double>({1, 1, 2}, {1, 2});
  EXPECT_THAT([&] { decompose(context(), wide, Decomposition::Eigh, false, false); },
              failsWith("square"));
}

TEST_P(Factorisations, SurviveEveryFault) {
  sweepFaults(context().device(), {}, {twoMatrices()}, [](Context& on, const Tensors& in) {
    using enum Decomposition;
    Tensors results = {denseSolve(on, in[0], in[0], false, false, false)};
    for (const Decomposition method : {Cholesky, Qr, Eigh, Svd})
      results.push_back(decompose(on, in[0], method, false, false).back());
    return results;
  });
}

}  // namespace
}  // namespace spargo::testing
