// SpMV, SpMM and SDDMM: the products of one sparse matrix with dense operands.
#include "runtime/ops/products.h"

#include <utility>

#include "runtime/kernels/products.h"
#include "runtime/ops/convert.h"
#include "runtime/ops/csr_view.h"
#include "runtime/ops/factors.h"

namespace spargo {
namespace {

ProductCall callOf(const ProductOptions& options) {
  return {options.alpha, options.beta, options.repeated};
}

void report(const ProductOptions& options, KernelName kernel) {
  if (options.kernelUsed != nullptr)
    *options.kernelUsed = kernel;
}

bool isStoredByColumns(const Tensor& matrix) { return matrix.format().levels[0].dimension == 1; }

/// Whether the factor's transpose is CSR as it stands.
bool isTransposeOfCsr(const Factor& factor) {
  const std::vector<Level>& levels = factor.tensor.format().levels;
  return isStoredByColumns(factor.tensor) != factor.transposed && levels.size() == 2 &&
         levels[0].kind == LevelKind::Dense && levels[1].kind == LevelKind::Compressed;
}

bool isFirstTransposedUse(const Pattern& pattern) {
  struct Seen {};
  bool first = false;
  pattern.derived().obtain<Seen>(0, [&] {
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

}  // namespace

Tensor spmv(Context& context, Factor a, Factor x, Tensor out, const ProductOptions& options) {
  requireSpmvShapes(a, x.tensor, out);
  if (out.valueCount() == 0)
    return out;
  const ProductTypes types(a.tensor.type(), x.tensor.type(), out.type());
  const BufferRef xValues = denseValues(context, x, types);
  const DevicePtr xOnDevice = xValues->device(context, Access::Read);
  DenseOutput y(context, std::move(out), types, options.beta);
  ProductKernels& kernels = context.device().productKernels();
  ProductCall call = callOf(options);
  const bool needsTranspose = isTransposeOfCsr(a);
  if (needsTranspose && !isFirstTransposedUse(*a.tensor.pattern()))
    call.repeated = true;

  std::optional<KernelName> kernel;
  if (needsTranspose && !call.repeated) {
    const Tensor stored = csrFactor(context, flipped(a), types);
    kernel = kernels.trySpmvTransposed(context, csrOperand(context, stored), xOnDevice, y.values(),
                                       call);
  }
  if (!kernel) {
    const Tensor csr = csrFactor(context, a, types);
    kernel = kernels.spmv(context, csrOperand(context, csr), xOnDevice, y.values(), call);
  }
  report(options, *kernel);
  return std::move(y).finish(context);
}

Tensor spmm(Context& context, Factor a, Factor b, Tensor out, const ProductOptions& options) {
  requireOperand("spmm", "the left factor", a.tensor, Storage::Sparse);
  requireOperand("spmm", "the right factor", b.tensor, Storage::Dense);
  requireOperand("spmm", "the output", out, Storage::Dense);
  requireProductShapes("spmm", a, b, out, options.transposedOut);
  if (out.valueCount() == 0)
    return out;
  const ProductTypes types(a.tensor.type(), b.tensor.type(), out.type());
  const Tensor csr = csrFactor(context, a, types);
  const CsrOperand left = csrOperand(context, csr);
  const BufferRef bValues = denseValues(context, b, types);
  const DenseOperand right = denseOperand(context, b, *bValues, types);
  DenseOutput c(context, std::move(out), types, options.beta);
  report(options, context.device().productKernels().spmm(
                      context, left, right, c.operand(options.transposedOut), callOf(options)));
  return std::move(c).finish(context);
}

Tensor sddmm(Context& context, Factor a, Factor b, Tensor mask, Sampling sampling,
             const ProductOptions& options) {
  requireOperand("sddmm", "the left factor", a.tensor, Storage::Dense);
  requireOperand("sddmm", "the right factor", b.tensor, Storage::Dense);
  requireOperand("sddmm", "the mask", mask, Storage::Sparse);
  requireProductShapes("sddmm", a, b, mask, options.transposedOut);
  if (mask.valueCount() == 0)
    return mask;
  const ProductTypes types(a.tensor.type(), b.tensor.type(), mask.type());
  const BufferRef aValues = denseValues(context, a, types);
  const BufferRef bValues = denseValues(context, b, types);
  SddmmOperands operands{.a = denseOperand(context, a, *aValues, types),
                         .b = denseOperand(context, b, *bValues, types),
                         .scaleByMask = sampling == Sampling::Scale};
  ProductCall call = callOf(options);
  if (operands.scaleByMask)
    call.beta = 0;

  // Transposing dense factors is free, so the mask is always walked in its own order.
  const bool byColumns = isStoredByColumns(mask);
  if (byColumns != options.transposedOut)
    operands.a = std::exchange(operands.b, operands.a.transposed()).transposed();

  const PatternRef pattern = mask.pattern();
  const bool readsMask = operands.scaleByMask || !call.beta.isZero();
  Tensor csr = csrMask(context, std::move(mask), byColumns, types.sum, readsMask);
  operands.mask = readsMask ? csrOperand(context, csr) : csrOperand(context, *csr.pattern());
  // Shared values are read where they are, which saves the copy that Access::Update would make.
  const BufferRef sharedValues = csr.values().use_count() > 1 ? csr.values() : nullptr;
  const Access access = readsMask && !sharedValues ? Access::Update : Access::Overwrite;
  operands.result = csr.ownValues(context, access).device(context, access);
  report(options, context.device().productKernels().sddmm(context, operands, call));

  if (csr.pattern() != pattern)
    csr = fromCsr(context, csr, pattern, byColumns);
  return csr.type() == types.out ? std::move(csr) : castValues(context, csr, types.out);
}

}  // namespace spargo
