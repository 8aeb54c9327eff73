#include "runtime/cuda/products/spmv/vendor_spmv.h"

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {

VendorSpmv::VendorSpmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                       cusparseSpMVAlg_t algorithm, bool transposed)
    : operation_(transposed ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
      algorithm_(algorithm),
      a_(describeSparse(a)),
      x_(describeVector(x, transposed ? a.rows : a.columns, a.type)),
      y_(describeVector(y, transposed ? a.columns : a.rows, sumType(a.type))) {
  const VendorScalars scalars(a.type, {.readsOutput = false});
  const CusparseHandle handle(context);
  std::size_t bytes = 0;
  SPARGO_CUSPARSE(cusparseSpMV_bufferSize, handle, operation_, scalars.alpha, a_.get(), x_.get(),
                  scalars.beta, y_.get(), scalars.computeType, algorithm_, &bytes);
  workspace_ = allocateWorkspace(context, bytes);
  SPARGO_CUSPARSE(cusparseSpMV_preprocess, handle, operation_, scalars.alpha, a_.get(), x_.get(),
                  scalars.beta, y_.get(), scalars.computeType, algorithm_,
                  address<void>(workspace_));
}

void VendorSpmv::run(cusparseHandle_t handle, const VendorScalars& scalars) const {
  SPARGO_CUSPARSE(cusparseSpMV, handle, operation_, scalars.alpha, a_.get(), x_.get(), scalars.beta,
                  y_.get(), scalars.computeType, algorithm_, address<void>(workspace_));
}

void VendorSpmv::runKept(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                         const ProductSpec& spec) {
  const bool deterministic = context.options().deterministic;
  const auto plan = a.plans->obtain<VendorSpmv>(2 * static_cast<int>(a.type) + deterministic, [&] {
    return VendorSpmv(context, a, x, y,
                      deterministic ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1);
  });
  SPARGO_CUSPARSE(cusparseCsrSetPointers, plan->a_.get(), address<void>(a.positions),
                  address<void>(a.coordinates), address<void>(a.values));
  SPARGO_CUSPARSE(cusparseDnVecSetValues, plan->x_.get(), address<void>(x));
  SPARGO_CUSPARSE(cusparseDnVecSetValues, plan->y_.get(), address<void>(y));
  plan->run(CusparseHandle(context), VendorScalars(a.type, spec));
}

bool VendorSpmv::tryRun(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                        const ProductSpec& spec) {
  return tryVendor(context, "spmv", vendorObstacle(a, a.type, {x, y}, spec),
                   [&] { runKept(context, a, x, y, spec); });
}

bool VendorSpmv::runIfAuto(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                           const ProductSpec& spec) {
  // cuSPARSE may round each product of narrow factors.
  return a.type == sumType(a.type) && vendorObstacle(a, a.type, {x, y}, spec).empty() &&
         preferVendor(context, spec, [&] { runKept(context, a, x, y, spec); });
}

}  // namespace spargo::cuda
