// SpMV, SpMM and SDDMM: the products of one sparse matrix with dense operands.
#include "runtime/ops/products/products.h"

#include <utility>

#include "runtime/kernels/products.h"
#include "runtime/ops/products/factors.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"

namespace spargo {
namespace {

/// The factors and the spec as the device's kernels take them.
class KernelInputs : public ScaledFactors {
public:
  KernelInputs(Context& context, const Factor& a, const Factor& b, const ProductSpec& given,
               const ProductTypes& types)
      : ScaledFactors(context, a, b, given, mayUseVendor(context) ? nullptr : &types) {
    if (given.biasVector == nullptr)
      return;
    bias_ = castValues(context, *given.biasVector, types.sum);
    spec.biasVector = &*bias_;
    spec.biasValues(context);
    if (given.transposedOut && b.tensor.rank() == 2)
      spec.biasDimension = 1 - given.biasDimension;
  }

  static bool mayUseVendor(const Context& context) {
    return context.options().kernels == KernelChoice::Vendor;
  }

private:
  std::optional<Tensor> bias_;
};

void requireEpilogue(std::string_view product, const Tensor& out, const ProductSpec& spec) {
  if (spec.hasEpilogue() && (isInteger(out.type()) || isComplex(out.type())))
    fail(ErrorKind::Unsupported, product,
         ": a bias or relu needs a real floating-point output, but it is ", describe(out));
  if (spec.biasVector == nullptr)
    return;
  const Tensor& vector = *spec.biasVector;
  const auto dimension = static_cast<std::size_t>(spec.biasDimension);
  requireOperand(product, "the bias", vector, Storage::Dense, 1);
  if (dimension >= out.rank() || vector.size(0) != out.size(dimension))
    fail(ErrorKind::InvalidInput, product, ": the bias ", describe(vector),
         " does not run along dimension ", spec.biasDimension, " of the output ", describe(out));
}

void report(const ProductSpec& spec, KernelName kernel) {
  if (spec.kernelUsed != nullptr)
    *spec.kernelUsed = kernel;
}

bool isStoredByColumns(const Tensor& matrix) { return matrix.format().levels[0].dimension == 1; }

/// Whether the factor's transpose is CSR as it stands.
bool isTransposeOfCsr(const Factor& factor) {
  const std::vector<Level>& levels = factor.tensor.format().levels;
  return isStoredByColumns(factor.tensor) != factor.transposed && levels.size() == 2 &&
         levels[0].kind == LevelKind::Dense && levels[1].kind == LevelKind::Compressed;
}

bool isFirstTransposedUse(Context& context, const Pattern& pattern) {
  struct Seen {};
  bool first = false;
  pattern.plans(context).obtain<Seen>(0, [&] {
    first = true;
    return Seen{};
  });
  return first;
}

Factor flipped(const Factor& factor) {
  return {factor.tensor, !factor.transposed, factor.conjugated};
}

void requireSpmvShapes(const Factor& a, const Tensor& x, const Tensor& out) {
  requireOperand("spmv", "the left factor", a.tensor, Storage::Sparse);
  requireOperand("spmv", "the right factor", x, Storage::Dense, 1);
  requireOperand("spmv", "the output", out, Storage::Dense, 1);
  if (a.columns() != x.size(0))
    fail(ErrorKind::InvalidInput, "spmv: cannot multiply ", describe(a), " by ", describe(x),
         ": the matrix has ", a.columns(), " columns but the vector has ", x.size(0), " elements");
  if (a.rows() != out.size(0))
    fail(ErrorKind::InvalidInput, "spmv: the product of ", describe(a), " and ", describe(x),
         " has ", a.rows(), " elements, but the output is ", describe(out));
}

/// The mask as CSR in the sum type. Its values are left undefined unless they are `needed`.
Tensor csrMask(Context& context, Tensor mask, bool transposed, ElementType sum, bool needed) {
  if (needed)
    return asCsr(context, mask, transposed, sum);
  PatternRef pattern = csrView(context, mask.pattern(), transposed).pattern;
  if (pattern == mask.pattern() && mask.type() == sum)
    return mask;
  return {sum, std::move(pattern)};
}

/// For checked shapes and an output that is not empty.
Tensor runSpmv(Context& context, const Factor& matrix, const Factor& x, Tensor out,
               const ProductSpec& spec) {
  const ProductTypes types(matrix.tensor.type(), x.tensor.type(), out.type());
  KernelInputs in(context, matrix, x, spec, types);
  const Factor& a = in.a;
  const BufferRef xValues = denseValues(context, in.b, types);
  const DevicePtr xOnDevice = xValues->device(context, Access::Read);
  DenseOutput y(context, std::move(out), types, spec.readsOutput);
  ProductKernels& kernels = context.device().kernels<ProductKernels>();
  const bool needsTranspose = isTransposeOfCsr(a);
  if (needsTranspose && !isFirstTransposedUse(context, *a.tensor.pattern()))
    in.spec.repeated = true;

  std::optional<KernelName> kernel;
  if (needsTranspose && !in.spec.repeated) {
    const Tensor stored = csrFactor(context, flipped(a), types);
    kernel = kernels.trySpmvTransposed(context, csrOperand(context, stored), xOnDevice, y.values(),
                                       in.spec);
  }
  if (!kernel) {
    const Tensor csr = csrFactor(context, a, types);
    kernel = kernels.spmv(context, csrOperand(context, csr), xOnDevice, y.values(), in.spec);
  }
  report(spec, *kernel);
  return std::move(y).finish(context);
}

}  // namespace

Tensor spmv(Context& context, Factor a, Factor x, Tensor out, const ProductSpec& spec) {
  requireSpmvShapes(a, x.tensor, out);
  requireEpilogue("spmv", out, spec);
  if (out.valueCount() == 0)
    return out;
  return runSpmv(context, a, x, std::move(out), spec);
}

std::pair<Tensor, Tensor> spmvDot(Context& context, Factor a, Factor x, Tensor out,
                                  const Tensor& with, const ProductSpec& spec) {
  requireSpmvShapes(a, x.tensor, out);
  const ElementType type = out.type();
  if (type != ElementType::F32 && type != ElementType::F64)
    fail(ErrorKind::Unsupported,
         "spmv: a following dot product needs f32 or f64, but the output is ", describe(out));
  if (with.isSparse() || with.shape() != out.shape() || with.type() != type)
    fail(ErrorKind::InvalidInput, "spmv: cannot take the dot product of the output ", describe(out),
         " with ", describe(with));
  requireEpilogue("spmv", out, spec);
  Tensor dot(type, Shape{});
  ProductSpec withDot = spec;
  withDot.dot = dot.values()->device(context, Access::Overwrite);
  if (out.valueCount() == 0) {
    context.queue().setBytes(withDot.dot, 0, sizeOf(type));
    return {std::move(out), std::move(dot)};
  }
  withDot.dotWith = with.values()->device(context, Access::Read);
  return {runSpmv(context, a, x, std::move(out), withDot), std::move(dot)};
}

Tensor spmm(Context& context, Factor a, Factor b, Tensor out, const ProductSpec& spec) {
  requireOperand("spmm", "the left factor", a.tensor, Storage::Sparse);
  requireOperand("spmm", "the right factor", b.tensor, Storage::Dense);
  requireOperand("spmm", "the output", out, Storage::Dense);
  requireProductShapes("spmm", a, b, out, spec.transposedOut);
  requireEpilogue("spmm", out, spec);
  if (out.valueCount() == 0)
    return out;
  const ProductTypes types(a.tensor.type(), b.tensor.type(), out.type());
  const KernelInputs in(context, a, b, spec, types);
  const Tensor csr = csrFactor(context, in.a, types);
  const CsrOperand left = csrOperand(context, csr);
  const BufferRef bValues = denseValues(context, in.b, types);
  const DenseOperand right = denseOperand(context, b, *bValues, types);
  DenseOutput c(context, std::move(out), types, spec.readsOutput);
  report(spec, context.device().kernels<ProductKernels>().spmm(
                   context, left, right, c.operand(spec.transposedOut), in.spec));
  return std::move(c).finish(context);
}

Tensor sddmm(Context& context, Factor a, Factor b, Tensor mask, Sampling sampling,
             const ProductSpec& spec) {
  requireOperand("sddmm", "the left factor", a.tensor, Storage::Dense);
  requireOperand("sddmm", "the right factor", b.tensor, Storage::Dense);
  requireOperand("sddmm", "the mask", mask, Storage::Sparse);
  requireProductShapes("sddmm", a, b, mask, spec.transposedOut);
  if (mask.valueCount() == 0)
    return mask;
  const ProductTypes types(a.tensor.type(), b.tensor.type(), mask.type());
  KernelInputs in(context, a, b, spec, types);
  const BufferRef aValues = denseValues(context, in.a, types);
  const BufferRef bValues = denseValues(context, in.b, types);
  SddmmOperands operands{.a = denseOperand(context, a, *aValues, types),
                         .b = denseOperand(context, b, *bValues, types),
                         .scaleByMask = sampling == Sampling::Scale};
  if (operands.scaleByMask)
    in.spec.readsOutput = false;
  // A kernel scales in the sum type, so it would not round a narrower mask.
  if (spec.scaleMask && (types.sum != types.out || KernelInputs::mayUseVendor(context))) {
    mask = scaled(context, mask, *spec.scaleMask);
    in.spec.scaleMask.reset();
  }

  // Transposing dense factors is free, so the mask is always walked in its own order.
  const bool byColumns = isStoredByColumns(mask);
  if (byColumns != spec.transposedOut) {
    operands.a = std::exchange(operands.b, operands.a.transposed()).transposed();
    std::swap(in.spec.scaleA, in.spec.scaleB);
  }

  const PatternRef pattern = mask.pattern();
  const bool readsMask = operands.scaleByMask || in.spec.readsOutput;
  Tensor csr = csrMask(context, std::move(mask), byColumns, types.sum, readsMask);
  operands.mask = readsMask ? csrOperand(context, csr) : csrOperand(context, *csr.pattern());
  // Shared values are read where they are, which saves the copy that Access::Update would make.
  const BufferRef sharedValues = csr.values().use_count() > 1 ? csr.values() : nullptr;
  const Access access = readsMask && !sharedValues ? Access::Update : Access::Overwrite;
  operands.result = csr.ownValues(context, access).device(context, access);
  // Values that were mapped for reading have just moved to the device's own memory.
  if (access == Access::Update)
    operands.mask.values = operands.result;
  report(spec, context.device().kernels<ProductKernels>().sddmm(context, operands, in.spec));

  if (csr.pattern() != pattern)
    csr = fromCsr(context, csr, pattern, byColumns);
  return csr.type() == types.out ? std::move(csr) : castValues(context, csr, types.out);
}

}  // namespace spargo
