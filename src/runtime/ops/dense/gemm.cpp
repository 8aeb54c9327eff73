#include <algorithm>
#include <utility>

#include "runtime/kernels/dense.h"
#include "runtime/ops/products/factors.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"

namespace spargo {
namespace {

enum class Route {
  Blas,         ///< Straight from the factors' type to the output's.
  WidenedBlas,  ///< In the sum type, as the next.
  Own,
};

Route chooseRoute(Context& context, const Factor& a, const Factor& b, const ProductTypes& types) {
  if (context.options().kernels == KernelChoice::Native || a.columns() == 0)
    return Route::Own;
  DenseKernels& kernels = context.device().kernels<DenseKernels>();
  const std::int64_t largest = std::max({a.rows(), a.columns(), b.columns()});
  const std::string obstacle = kernels.blasObstacle(types.input, largest);
  if (obstacle.empty())
    return Route::Blas;
  if (kernels.blasObstacle(types.sum, largest).empty())
    return Route::WidenedBlas;
  if (context.options().kernels == KernelChoice::Vendor)
    context.remark("gemm fell back to Spargo's own kernel: " + obstacle);
  return Route::Own;
}

}  // namespace

Tensor gemm(Context& context, Factor a, Factor b, Tensor out, const ProductSpec& options) {
  requireOperand("gemm", "the left factor", a.tensor, Storage::Dense);
  requireOperand("gemm", "the right factor", b.tensor, Storage::Dense);
  requireOperand("gemm", "the output", out, Storage::Dense);
  requireProductShapes("gemm", a, b, out, options.transposedOut);
  if (out.valueCount() == 0)
    return out;

  if (options.hasScales()) {
    const ScaledFactors in(context, a, b, options);
    return gemm(context, in.a, in.b, std::move(out), in.spec);
  }

  const ProductTypes asked(a.tensor.type(), b.tensor.type(), out.type());
  const Route route = options.hasZeroTerm() ? Route::Own : chooseRoute(context, a, b, asked);
  ProductTypes types = asked;
  if (route == Route::Blas)
    types.sum = types.out;
  else
    types.input = types.sum;
  const auto valuesOf = [&](const Factor& factor) {
    const Tensor rounded(asked.input, factor.tensor.shape(), denseValues(context, factor, asked));
    return castValues(context, rounded, types.input).values();
  };
  const BufferRef aValues = valuesOf(a), bValues = valuesOf(b);
  DenseOperand left = denseOperand(context, a, *aValues, types);
  DenseOperand right = denseOperand(context, b, *bValues, types);
  DenseOutput output(context, std::move(out), types, options.readsOutput);
  DenseOperand c = output.operand(options.transposedOut);
  if (!c.columnMajor) {
    right = std::exchange(left, right.transposed()).transposed();
    c = c.transposed();
  }

  const auto kernel = route == Route::Own ? &DenseKernels::gemm : &DenseKernels::blasGemm;
  (context.device().kernels<DenseKernels>().*kernel)(context, left, right, c, options);
  return std::move(output).finish(context);
}

}  // namespace spargo
