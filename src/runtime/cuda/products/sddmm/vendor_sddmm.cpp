#include "runtime/cuda/products/sddmm/vendor_sddmm.h"

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {
namespace {

cusparseOperation_t operationOn(const DenseOperand& factor) {
  return factor.columnMajor ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE;
}

MatrixDescriptor describeAsRowMajor(const DenseOperand& factor) {
  return describeMatrix(factor.columnMajor ? factor.transposed() : factor);
}

CsrOperand resultOf(const SddmmOperands& operands) {
  CsrOperand result = operands.mask;
  result.values = operands.result;
  result.type = sumType(operands.a.type);
  return result;
}

std::string obstacleTo(const SddmmOperands& operands, const ProductSpec& spec) {
  const ElementType type = operands.a.type;
  if (type == ElementType::I8 || type == ElementType::BF16)
    return concat("cuSPARSE lacks ", type);
  if (operands.scaleByMask)
    return "cuSPARSE cannot multiply by the mask's values";
  if (operands.a.columns == 0)
    return "cuSPARSE takes no factors of depth 0";
  return vendorObstacle(resultOf(operands), type, {operands.a.values, operands.b.values}, spec);
}

}  // namespace

VendorSddmm::VendorSddmm(Context& context, const SddmmOperands& operands)
    : operationOnA_(operationOn(operands.a)),
      operationOnB_(operationOn(operands.b)),
      a_(describeAsRowMajor(operands.a)),
      b_(describeAsRowMajor(operands.b)),
      result_(describeSparse(resultOf(operands))) {
  const VendorScalars scalars(operands.a.type, {.readsOutput = false});
  const CusparseHandle handle(context);
  std::size_t bytes = 0;
  SPARGO_CUSPARSE(cusparseSDDMM_bufferSize, handle, operationOnA_, operationOnB_, scalars.alpha,
                  a_.get(), b_.get(), scalars.beta, result_.get(), scalars.computeType,
                  CUSPARSE_SDDMM_ALG_DEFAULT, &bytes);
  workspace_ = allocateWorkspace(context, bytes);
  SPARGO_CUSPARSE(cusparseSDDMM_preprocess, handle, operationOnA_, operationOnB_, scalars.alpha,
                  a_.get(), b_.get(), scalars.beta, result_.get(), scalars.computeType,
                  CUSPARSE_SDDMM_ALG_DEFAULT, address<void>(workspace_));
}

void VendorSddmm::run(cusparseHandle_t handle, const VendorScalars& scalars) const {
  SPARGO_CUSPARSE(cusparseSDDMM, handle, operationOnA_, operationOnB_, scalars.alpha, a_.get(),
                  b_.get(), scalars.beta, result_.get(), scalars.computeType,
                  CUSPARSE_SDDMM_ALG_DEFAULT, address<void>(workspace_));
}

void VendorSddmm::runKept(Context& context, const SddmmOperands& operands,
                          const ProductSpec& spec) {
  const CsrOperand& mask = operands.mask;
  const auto plan = mask.plans->obtain<VendorSddmm>(variantOf(operands.a, operands.b),
                                                    [&] { return VendorSddmm(context, operands); });
  // cuSPARSE does not promise that beta = 0 leaves the old values unread.
  const std::size_t bytes = mask.entries * sizeOf(sumType(operands.a.type));
  if (!spec.readsOutput)
    context.queue().setBytes(operands.result, 0, bytes);
  else if (mask.values != operands.result)
    context.queue().copy(operands.result, mask.values, bytes);

  SPARGO_CUSPARSE(cusparseCsrSetPointers, plan->result_.get(), address<void>(mask.positions),
                  address<void>(mask.coordinates), address<void>(operands.result));
  SPARGO_CUSPARSE(cusparseDnMatSetValues, plan->a_.get(), address<void>(operands.a.values));
  SPARGO_CUSPARSE(cusparseDnMatSetValues, plan->b_.get(), address<void>(operands.b.values));
  plan->run(CusparseHandle(context), VendorScalars(operands.a.type, spec));
}

bool VendorSddmm::tryRun(Context& context, const SddmmOperands& operands, const ProductSpec& spec) {
  return tryVendor(context, "sddmm", obstacleTo(operands, spec),
                   [&] { runKept(context, operands, spec); });
}

bool VendorSddmm::runIfAuto(Context& context, const SddmmOperands& operands,
                            const ProductSpec& spec) {
  // cuSPARSE may round each product of narrow factors.
  return operands.a.type == sumType(operands.a.type) && obstacleTo(operands, spec).empty() &&
         preferVendor(context, spec, [&] { runKept(context, operands, spec); });
}

}  // namespace spargo::cuda
