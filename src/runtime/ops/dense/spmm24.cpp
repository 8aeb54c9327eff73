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

Tensor multiplyCompressed(Context& context, CompressedMatrix& a, const Factor& b, Tensor out,
                          const ProductTypes& types, const ProductSpec& options) {
  const DenseOperand right = denseOperand(context, b, *b.tensor.values(), types);
  DenseOutput output(context, std::move(out), types, options.readsOutput);
  a.multiply(context, right, output.operand(options.transposedOut), options);
  return std::move(output).finish(context);
}

/// An absent entry adds nothing, even against Inf or NaN. So the device sums again the results that
/// are not finite. `a` is not transposed, and `before` is the output's old values or null.
void mendZerosTimesInf(Context& context, const Tensor& a, const Factor& b, const BufferRef& before,
                       const Tensor& result, const ProductSpec& options) {
  const auto read = [&](const Tensor& tensor) {
    return ValueArray{tensor.values()->device(context, Access::Read), tensor.type()};
  };
  structure::IndexOps(context).forEach(
      result.valueCount(),
      step::SkipZeros{{result.values()->device(context, Access::Update), result.type()},
                      read(a),
                      read(b.tensor),
                      before ? before->device(context, Access::Read) : DevicePtr{},
                      a.size(0),
                      a.size(1),
                      b.columns(),
                      options.transposedOut,
                      b.transposed,
                      options.alpha.as<Complex<double>>(),
                      options.beta.as<Complex<double>>()});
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
  const auto dense = [&] {
    return weights->dense
               ? *weights->dense
               : Tensor(a.tensor.type(), Shape{a.rows(), a.columns()}, a.tensor.values());
  };
  const Tensor cast(types.input, b.tensor.shape(), denseValues(context, b, types));
  const Factor right{cast, b.transposed};
  const BufferRef before = weights->multipliesZeros && options.readsOutput ? out.values() : nullptr;
  types.sum = outputType;
  // Without the library, a dense product is by far the faster at half full.
  Tensor result = onLibrary ? multiplyCompressed(context, *weights->compressed, right,
                                                 std::move(out), types, options)
                            : gemm(context, {dense()}, right, std::move(out), options);
  if (weights->multipliesZeros)
    mendZerosTimesInf(context, dense(), right, before, result, options);
  return result;
}

}  // namespace spargo
