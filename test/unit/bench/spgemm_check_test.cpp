#include "bench/suites/spgemm_check.h"

#include <cmath>
#include <utility>

#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

SPARGO_DEVICE_SUITE(SpgemmCheck);

TEST_P(SpgemmCheck, PassesASquareAndFindsAWrongValueCountOrOrder) {
  const bench::Matrix matrix = bench::loadMatrix("grid2d-5pt-9");
  const bench::RandomValues values(ElementType::F64, 1);
  const bench::SquareCheck check(matrix, values);
  const Tensor a = values.sparse(context(), matrix.pattern);
  const Tensor square =
      spgemm(context(), {a}, {a}, zeros(context(), a.type(), a.shape(), a.format()));
  EXPECT_LT(check.errorOf(context(), square), 1e-15);
  EXPECT_EQ(check.errorOf(context(), a), INFINITY);

  const auto sums = square.values()->write<double>(Access::Update);
  sums.back() += 1e-6;
  EXPECT_GT(check.errorOf(context(), square), 1e-9);

  const auto columns =
      square.pattern()->levels()[1].coordinates->write<std::int32_t>(Access::Update);
  std::swap(columns[0], columns[1]);
  EXPECT_EQ(check.errorOf(context(), square), INFINITY);
}

}  // namespace
}  // namespace spargo::testing
