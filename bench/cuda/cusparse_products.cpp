#include <memory>

#include "bench/vendor.h"
#include "runtime/cuda/products/sddmm/vendor_sddmm.h"
#include "runtime/cuda/products/spmm/vendor_spmm.h"
#include "runtime/cuda/products/spmv/vendor_spmv.h"

namespace spargo::bench {
namespace {

/// The timed call is cuSPARSE's alone: its handle is already set to the context's stream.
template <typename Product, typename... Operands>
VendorAlgorithm algorithm(const char* name, Context& context, ElementType type,
                          const Operands&... operands) {
  return {name, [=, &context]() -> VendorAlgorithm::Call {
            const auto product = std::make_shared<Product>(context, operands...);
            cusparseHandle_t handle = cuda::CusparseHandle(context);
            return [=, scalars = cuda::VendorScalars(type, {.readsOutput = false})] {
              product->run(handle, scalars);
            };
          }};
}

}  // namespace

std::vector<VendorAlgorithm> cusparseSpmv(Context& context, const CsrOperand& a, bool transposed,
                                          DevicePtr x, DevicePtr y) {
  const auto with = [&](const char* name, cusparseSpMVAlg_t choice) {
    return algorithm<cuda::VendorSpmv>(name, context, a.type, a, x, y, choice, transposed);
  };
  return {with("CSR_ALG1", CUSPARSE_SPMV_CSR_ALG1), with("CSR_ALG2", CUSPARSE_SPMV_CSR_ALG2)};
}

std::vector<VendorAlgorithm> cusparseSpmm(Context& context, const CsrOperand& a,
                                          const DenseOperand& b, const DenseOperand& c) {
  const auto with = [&](const char* name, cusparseSpMMAlg_t choice) {
    return algorithm<cuda::VendorSpmm>(name, context, a.type, a, b, c, choice);
  };
  return {with("CSR_ALG2", CUSPARSE_SPMM_CSR_ALG2), with("CSR_ALG3", CUSPARSE_SPMM_CSR_ALG3),
          with("CSR_ALG1", CUSPARSE_SPMM_CSR_ALG1)};
}

std::vector<VendorAlgorithm> cusparseSddmm(Context& context, const SddmmOperands& operands) {
  return {algorithm<cuda::VendorSddmm>("DEFAULT", context, operands.a.type, operands)};
}

}  // namespace spargo::bench
