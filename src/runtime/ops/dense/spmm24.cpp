#include <algorithm>
#include <utility>

#include "runtime/ops/dense/weights24.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/indices.h"

namespace spargo {
namespace {

/// Whether the factor's stored groups of four lie across the sum rather than along it.
bool isStructuredAcross(const Factor& factor) {
  return std::ranges::any_of(factor.tensor.format().levels, [&](const Level& level) {
    return level.kind == LevelKind::Structured && level.dimension == (factor.transposed ? 1 : 0);
  });
}

bool chooseLibrary(Context& context, const Factor& a, const ProductTypes& types,
                   ElementType output) {
  const KernelChoice choice = context.options().kernels;
  if (choice == KernelChoice::Native || a.columns() == 0)
    return false;
  const std::string obstacle = context.device().kernels<DenseKernels>().compressionObstacle(
      types.input, output, a.columns());
  if (!obstacle.empty() && choice == KernelChoice::Vendor)
    context.remark("spmm24 fell back to a dense product: " + obstacle);
  return obstacle.empty();
}

/// At half full, a dense product is by far the faster. But it multiplies absent entries by Inf or
/// NaN, so the device then mends the results that are not finite. `a` is not transposed.
Tensor multiplyUncompressed(Context& context, const Tensor& a, const Factor& b, Tensor out,
                            const ProductTypes& types, const ProductSpec& options) {
  if (isInteger(types.out))
    return gemm(context, {a}, b, std::move(out), options);
  const Tensor right(types.input, b.tensor.shape(), denseValues(context, b, types));
  const BufferRef before = options.readsOutput ? out.values() : nullptr;
  Tensor result = gemm(context, {a}, {right, b.transposed}, std::move(out), options);
  const auto read = [&](const Tensor& tensor) {
    return ValueArray{tensor.values()->device(context, Access::Read), tensor.type()};
  };
  structure::IndexOps(context).forEach(
      result.valueCount(),
      step::SkipZeros{{result.values()->device(context, Access::Update), result.type()},
                      read(a),
                      read(right),
                      before ? before->device(context, Access::Read) : DevicePtr{},
                      a.size(0),
                      a.size(1),
                      b.columns(),
                      options.transposedOut,
                      b.transposed,
                      options.alpha.as<Complex<double>>(),
                      options.beta.as<Complex<double>>()});
  return result;
}

}  // namespace

Tensor spmm24(Context& context, Factor a, Factor b, Tensor out, Pruning pruning,
              const ProductSpec& options) {
  requireOperand("spmm24", "the left factor", a.tensor, Storage::Any);
  requireOperand("spmm24", "the right factor", b.tensor, Storage::Dense);
  requireOperand("spmm24", "the output", out, Storage::Dense);
  requireProductShapes("spmm24", a, b, out, options.transposedOut);
  if (pruning == Pruning::None && isStructuredAcross(a))
    return spmm(context, a, b, std::move(out), options);
  if (out.valueCount() == 0)
    return out;

  if (options.hasScales()) {
    const ScaledFactors in(context, a, b, options);
    return spmm24(context, in.a, in.b, std::move(out), pruning, in.spec);
  }

  ProductTypes types(a.tensor.type(), b.tensor.type(), out.type());
  // The library rounds its f32 sums to a half-width output itself.
  const ElementType outputType = isInteger(types.out) ? types.sum : types.out;
  const bool onLibrary = !options.hasZeroTerm() && chooseLibrary(context, a, types, outputType);
  const std::shared_ptr<Weights24> weights = weightsOf(context, a, types, pruning, onLibrary);
  if (!onLibrary) {
    const Tensor matrix =
        weights->dense ? *weights->dense
                       : Tensor(a.tensor.type(), Shape{a.rows(), a.columns()}, a.tensor.values());
    return multiplyUncompressed(context, matrix, b, std::move(out), types, options);
  }

  types.sum = outputType;
  const BufferRef bValues = denseValues(context, b, types);
  const DenseOperand right = denseOperand(context, b, *bValues, types);
  DenseOutput output(context, std::move(out), types, options.readsOutput);
  weights->compressed->multiply(context, right, output.operand(options.transposedOut), options);
  return std::move(output).finish(context);
}

}  // namespace spargo
