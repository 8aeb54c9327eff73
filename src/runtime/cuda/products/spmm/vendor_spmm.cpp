#include "runtime/cuda/products/spmm/vendor_spmm.h"

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/rules.h"

namespace spargo::cuda {
namespace {

constexpr auto kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;

std::string obstacleTo(const Context& context, const CsrOperand& a, const DenseOperand& b,
                       const DenseOperand& c, const ProductSpec& spec) {
  // Faults of the cuSPARSE in CUDA 13.0, by NVIDIA's later release notes.
  constexpr std::int64_t kSafeWidth = 65535;
  if (a.type == ElementType::F16 || a.type == ElementType::BF16)
    return concat("cuSPARSE loses accuracy in sums of ", a.type);
  if (c.columns > kSafeWidth)
    return concat("cuSPARSE is unreliable past ", kSafeWidth, " dense columns");
  if (context.options().deterministic)
    return "cuSPARSE's results do not repeat bit for bit";
  return vendorObstacle(a, a.type, {b.values, c.values}, spec);
}

/// The dense operands in row-major order.
struct ByRows {
  ByRows(Context& context, const DenseOperand& factor, const DenseOperand& out, bool readsOut)
      : b(context, DenseView(factor), Vectorized::Contents::ZeroPadded, sizeOf(factor.type)),
        c(context, DenseView(out),
          readsOut ? Vectorized::Contents::ZeroPadded : Vectorized::Contents::Undefined,
          sizeOf(out.type)) {}

  static DenseOperand operandOf(const Vectorized& matrix) {
    const DenseView& view = matrix.view();
    return {view.rows, view.columns, /*columnMajor=*/false, view.values, view.type};
  }

  Vectorized b, c;
};

}  // namespace

VendorSpmm::VendorSpmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                       const DenseOperand& c, cusparseSpMMAlg_t algorithm)
    : operationOnB_(b.columnMajor == c.columnMajor ? kPlain : CUSPARSE_OPERATION_TRANSPOSE),
      algorithm_(algorithm),
      a_(describeSparse(a)),
      b_(describeMatrix(operationOnB_ == kPlain ? b : b.transposed())),
      c_(describeMatrix(c)) {
  const VendorScalars scalars(a.type, {.readsOutput = false});
  const CusparseHandle handle(context);
  std::size_t bytes = 0;
  SPARGO_CUSPARSE(cusparseSpMM_bufferSize, handle, kPlain, operationOnB_, scalars.alpha, a_.get(),
                  b_.get(), scalars.beta, c_.get(), scalars.computeType, algorithm_, &bytes);
  workspace_ = allocateWorkspace(context, bytes);
  SPARGO_CUSPARSE(cusparseSpMM_preprocess, handle, kPlain, operationOnB_, scalars.alpha, a_.get(),
                  b_.get(), scalars.beta, c_.get(), scalars.computeType, algorithm_,
                  address<void>(workspace_));
}

void VendorSpmm::run(cusparseHandle_t handle, const VendorScalars& scalars) const {
  SPARGO_CUSPARSE(cusparseSpMM, handle, kPlain, operationOnB_, scalars.alpha, a_.get(), b_.get(),
                  scalars.beta, c_.get(), scalars.computeType, algorithm_,
                  address<void>(workspace_));
}

void VendorSpmm::runKept(Context& context, const CsrOperand& a, const DenseOperand& b,
                         const DenseOperand& c, const ProductSpec& spec) {
  const auto plan = a.plans->obtain<VendorSpmm>(
      variantOf(b, c), [&] { return VendorSpmm(context, a, b, c, CUSPARSE_SPMM_CSR_ALG2); });
  SPARGO_CUSPARSE(cusparseCsrSetPointers, plan->a_.get(), address<void>(a.positions),
                  address<void>(a.coordinates), address<void>(a.values));
  SPARGO_CUSPARSE(cusparseDnMatSetValues, plan->b_.get(), address<void>(b.values));
  SPARGO_CUSPARSE(cusparseDnMatSetValues, plan->c_.get(), address<void>(c.values));
  plan->run(CusparseHandle(context), VendorScalars(a.type, spec));
}

bool VendorSpmm::tryRun(Context& context, const CsrOperand& a, const DenseOperand& b,
                        const DenseOperand& c, const ProductSpec& spec) {
  return tryVendor(context, "spmm", obstacleTo(context, a, b, c, spec), [&] {
    // ALG2 is slow on column-major operands. ALG1 is made for them, but in CUDA 13.0 it is wrong
    // beside an Inf or NaN.
    bool done = false;
    if ((b.columnMajor || c.columnMajor) && denseCopyPays(a, c.columns, /*columnMajor=*/true))
      ifMemoryAllows([&] {
        const ByRows copies(context, b, c, spec.readsOutput);
        runKept(context, a, ByRows::operandOf(copies.b), ByRows::operandOf(copies.c), spec);
        copies.c.copyBack(context);
        done = true;
      });
    if (!done)
      runKept(context, a, b, c, spec);
  });
}

bool VendorSpmm::runIfAuto(Context& context, const CsrOperand& a, const DenseOperand& b,
                           const DenseOperand& c, const ProductSpec& spec) {
  return !b.columnMajor && !c.columnMajor && obstacleTo(context, a, b, c, spec).empty() &&
         preferVendor(context, spec, [&] { runKept(context, a, b, c, spec); });
}

}  // namespace spargo::cuda
