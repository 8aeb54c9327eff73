#include "runtime/ops/products/factors.h"

#include <utility>

#include "runtime/kernels/structure.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"

namespace spargo {
namespace {

/// Whether a factor must pass through the output's type, which kernels lack, to round as it would.
bool narrowsFirst(const Factor& factor, const ProductTypes& types) {
  return !isKernelType(types.out) && factor.tensor.type() != types.out;
}

bool conjugates(const Factor& factor, const ProductTypes& types) {
  return factor.conjugated && isComplex(factor.tensor.type()) && isComplex(types.input);
}

DenseOperand matrixOperand(const Tensor& matrix, bool transposed, DevicePtr values,
                           ElementType type) {
  const DenseOperand stored{matrix.size(0), matrix.size(1), false, values, type};
  return transposed ? stored.transposed() : stored;
}

/// Either rounds `scale` to the factor's type for the kernel, or moves it into `copy`.
Factor applyScale(Context& context, const Factor& factor, std::optional<Scalar>& scale,
                  const ProductTypes* kernelTypes, std::optional<Tensor>& copy) {
  if (!scale)
    return factor;
  const ElementType type = factor.tensor.type();
  scale = visitType(type, [&]<typename T>() { return Scalar(scale->as<T>()); });
  // Kernels pad with zeros, which an infinite scale would spoil.
  if (kernelTypes != nullptr && type == kernelTypes->input && !narrowsFirst(factor, *kernelTypes) &&
      !conjugates(factor, *kernelTypes) && scale->isFinite())
    return factor;
  copy = scaled(context, factor.tensor, *scale);
  scale.reset();
  return {*copy, factor.transposed, factor.conjugated};
}

}  // namespace

std::string describe(const Factor& factor) {
  return (factor.transposed && factor.tensor.rank() == 2 ? "transposed " : "") +
         describe(factor.tensor);
}

void requireOperand(std::string_view product, std::string_view role, const Tensor& tensor,
                    Storage storage, std::size_t rank) {
  if (tensor.rank() == rank &&
      (storage == Storage::Any || tensor.isSparse() == (storage == Storage::Sparse)))
    return;
  const char* kind = storage == Storage::Any      ? ""
                     : storage == Storage::Sparse ? "sparse "
                                                  : "dense ";
  fail(ErrorKind::InvalidInput, product, ": ", role, " must be a ", kind,
       rank == 1 ? "vector" : "matrix", ", but is ", describe(tensor));
}

void requireProductShapes(std::string_view product, const Factor& a, const Factor& b,
                          const Tensor& out, bool transposedOut) {
  if (a.columns() != b.rows())
    fail(ErrorKind::InvalidInput, product, ": cannot multiply ", describe(a), " by ", describe(b),
         ": the left factor has ", a.columns(), " columns but the right has ", b.rows(), " rows");
  const std::int64_t rows = transposedOut ? b.columns() : a.rows();
  const std::int64_t columns = transposedOut ? a.rows() : b.columns();
  if (out.rank() != 2 || out.size(0) != rows || out.size(1) != columns)
    fail(ErrorKind::InvalidInput, product, ": the ", transposedOut ? "transposed " : "",
         "product of ", describe(a), " and ", describe(b), " is ", rows, "x", columns,
         ", but the output is ", describe(out));
}

ProductTypes::ProductTypes(ElementType a, ElementType b, ElementType out)
    : out(out), input(out), sum(sumType(out)) {
  if (!isKernelType(out))
    input = sum;
  else if (a == b && isKernelType(a) && sumType(a) == out)
    input = a;
}

Tensor scaled(Context& context, const Tensor& tensor, Scalar scale) {
  Tensor result = tensor.isSparse() ? Tensor(tensor.type(), tensor.pattern())
                                    : Tensor(tensor.type(), tensor.shape());
  if (tensor.valueCount() > 0)
    context.device().kernels<StructureKernels>().forEach(
        context, tensor.valueCount(),
        step::Scale{{result.values()->device(context, Access::Overwrite), tensor.type()},
                    tensor.values()->device(context, Access::Read),
                    scale});
  return result;
}

ScaledFactors::ScaledFactors(Context& context, const Factor& a, const Factor& b,
                             const ProductSpec& spec, const ProductTypes* kernelTypes)
    : spec(spec),
      a(applyScale(context, a, this->spec.scaleA, kernelTypes, left_)),
      b(applyScale(context, b, this->spec.scaleB, kernelTypes, right_)) {}

Tensor csrFactor(Context& context, const Factor& factor, const ProductTypes& types) {
  if (narrowsFirst(factor, types))
    return asCsr(context, castValues(context, factor.tensor, types.out), factor.transposed,
                 types.input);
  return asCsr(context, factor.tensor, factor.transposed, types.input, conjugates(factor, types));
}

BufferRef denseValues(Context& context, const Factor& factor, const ProductTypes& types) {
  const Tensor& tensor = factor.tensor;
  if (narrowsFirst(factor, types))
    return castValues(context, castValues(context, tensor, types.out), types.input).values();
  if (tensor.type() != types.input || conjugates(factor, types))
    return castValues(context, tensor, types.input, conjugates(factor, types)).values();
  return tensor.values();
}

DenseOperand denseOperand(Context& context, const Factor& factor, Buffer& values,
                          const ProductTypes& types) {
  return matrixOperand(factor.tensor, factor.transposed, values.device(context, Access::Read),
                       types.input);
}

DenseOutput::DenseOutput(Context& context, Tensor out, const ProductTypes& types, bool readsOutput)
    : resultType_(types.out), sums_(std::move(out)) {
  if (sums_.type() != types.sum)
    sums_ = readsOutput ? castValues(context, sums_, types.sum) : Tensor(types.sum, sums_.shape());
  const Access access = readsOutput ? Access::Update : Access::Overwrite;
  values_ = sums_.ownValues(context, access).device(context, access);
}

DenseOperand DenseOutput::operand(bool transposedOut) const {
  return matrixOperand(sums_, transposedOut, values_, sums_.type());
}

Tensor DenseOutput::finish(Context& context) && {
  if (sums_.type() == resultType_)
    return std::move(sums_);
  return castValues(context, sums_, resultType_);
}

}  // namespace spargo
