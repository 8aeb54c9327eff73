// SpGEMM through cuSPARSE's multi-step protocol.
#include "runtime/cuda/vendor.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "runtime/cuda/cusparse_library.h"
#include "runtime/cuda/initcheck.h"
#include "runtime/cuda/products/spgemm/kernels.h"

namespace spargo::cuda {
namespace {

std::string nameOf(VendorSpgemm choice) {
  if (choice.algorithm == SpgemmAlgorithm::Alg3)
    return concat("ALG3 with chunk fraction ", choice.chunkFraction);
  return choice.algorithm == SpgemmAlgorithm::Alg2 ? "ALG2" : "ALG1";
}

cusparseSpGEMMAlg_t vendorAlgorithm(SpgemmAlgorithm algorithm) {
  if (algorithm == SpgemmAlgorithm::Alg3)
    return CUSPARSE_SPGEMM_ALG3;
  return algorithm == SpgemmAlgorithm::Alg2 ? CUSPARSE_SPGEMM_ALG2 : CUSPARSE_SPGEMM_ALG1;
}

std::optional<VendorSpgemm> moreFrugalThan(VendorSpgemm choice) {
  constexpr float kSmallestChunkFraction = 0.005F, kChunkShrinkage = 0.25F;
  if (choice.algorithm == SpgemmAlgorithm::Alg2)
    return VendorSpgemm{SpgemmAlgorithm::Alg3, choice.chunkFraction};
  if (choice.algorithm != SpgemmAlgorithm::Alg3)
    return VendorSpgemm{SpgemmAlgorithm::Alg2, choice.chunkFraction};
  choice.chunkFraction *= kChunkShrinkage;
  return choice.chunkFraction >= kSmallestChunkFraction ? std::optional(choice) : std::nullopt;
}

/// Why cuSPARSE cannot take these factors, or nothing.
std::optional<std::string> obstacle(const CsrOperand& a, const CsrOperand& b) {
  constexpr std::size_t kAlignment = 16;
  if (isInteger(a.type))
    return concat("cuSPARSE has no SpGEMM for ", a.type);
  for (const DevicePtr array :
       {a.positions, a.coordinates, a.values, b.positions, b.coordinates, b.values})
    if (!array.isAligned(kAlignment))
      return "cuSPARSE's SpGEMM needs arrays that are aligned to 16 bytes";
  return std::nullopt;
}

/// One run of the protocol. Descriptors and workspaces go with it, however it ends.
class Attempt {
public:
  Attempt(Context& context, const CsrOperand& a, const CsrOperand& b, Scalar alpha,
          VendorSpgemm choice, DevicePtr positions)
      : context_(context),
        handle_(context),
        result_(productOperand(a, b, positions, 0, {})),
        a_(describeSparse(a)),
        b_(describeSparse(b)),
        c_(describeSparse(result_)),
        algorithm_(vendorAlgorithm(choice.algorithm)),
        chunkFraction_(choice.chunkFraction) {
    visitSumType(a.type, [&]<typename Value>() {
      const auto typed = alpha.as<Value>();
      std::memcpy(&alpha_, &typed, sizeof typed);
    });
    cusparseSpGEMMDescr_t descriptor = nullptr;
    SPARGO_CUSPARSE(cusparseSpGEMM_createDescr, &descriptor);
    descriptor_.reset(descriptor);
  }

  /// Returns false if `allocate` declined the result.
  bool run(AllocateProduct allocate) {
#define SPARGO_STEP(name, ...) \
  step(SPARGO_CUSPARSE_FUNCTION(name), #name __VA_OPT__(, ) __VA_ARGS__)
    std::size_t estimationBytes = 0, computeBytes = 0;
    SPARGO_STEP(cusparseSpGEMM_workEstimation, &estimationBytes, nullptr);
    const DeviceMemory estimation = workspace(estimationBytes);
    SPARGO_STEP(cusparseSpGEMM_workEstimation, &estimationBytes, address<void>(estimation));

    if (algorithm_ == CUSPARSE_SPGEMM_ALG1) {
      SPARGO_STEP(cusparseSpGEMM_compute, &computeBytes, nullptr);
    } else {
      std::size_t sizingBytes = 0;
      SPARGO_STEP(cusparseSpGEMM_estimateMemory, chunkFraction_, &sizingBytes, nullptr, nullptr);
      const DeviceMemory sizing = workspace(sizingBytes);
      SPARGO_STEP(cusparseSpGEMM_estimateMemory, chunkFraction_, &sizingBytes,
                  address<void>(sizing), &computeBytes);
    }
    const DeviceMemory compute = workspace(computeBytes);
    SPARGO_STEP(cusparseSpGEMM_compute, &computeBytes, address<void>(compute));
    ++context_.stats().launches;

    std::int64_t rows = 0, columns = 0, entries = 0;
    SPARGO_CUSPARSE(cusparseSpMatGetSize, c_.get(), &rows, &columns, &entries);
    const ProductArrays arrays = allocate(entries);
    if (entries == 0) {
      context_.queue().setBytes(result_.positions, 0, (rows + 1) * (result_.wideIndices ? 8 : 4));
      return true;
    }
    if (!arrays.coordinates)
      return false;
    SPARGO_CUSPARSE(cusparseCsrSetPointers, c_.get(), address<void>(result_.positions),
                    address<void>(arrays.coordinates), address<void>(arrays.values));
    SPARGO_STEP(cusparseSpGEMM_copy);
#undef SPARGO_STEP
    return true;
  }

private:
  /// Every step begins with the same arguments.
  template <typename Function, typename... Rest>
  void step(Function function, std::string_view name, Rest... rest) {
    faults::before(name);
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &alpha_, a_.get(), b_.get(), &zero_, c_.get(), vendorType(result_.type).value(),
                   algorithm_, descriptor_.get(), rest...),
          name);
  }

  /// Never null, which would make the step a query for the size again.
  DeviceMemory workspace(std::size_t bytes) {
    DeviceMemory memory = context_.allocate(std::max<std::size_t>(bytes, 1));
    // With cuSPARSE 12.6, initcheck sees its scan read an item of this that it has not written.
    markDefined(context_, memory.get(), memory.bytes());
    return memory;
  }

  Context& context_;
  CusparseHandle handle_;
  CsrOperand result_;
  SparseDescriptor a_, b_, c_;
  SpgemmDescriptor descriptor_;
  cusparseSpGEMMAlg_t algorithm_;
  float chunkFraction_;
  Complex<double> alpha_{}, zero_{};  ///< Room for a number of any type.
};

}  // namespace

bool CudaSpgemmKernels::multiplyWithVendor(Context& context, const CsrOperand& a,
                                           const CsrOperand& b, Scalar alpha, VendorSpgemm choice,
                                           DevicePtr positions, AllocateProduct allocate) {
  std::optional<std::string> reason = obstacle(a, b);
  while (!reason) {
    try {
      if (Attempt(context, a, b, alpha, choice, positions).run(allocate))
        return true;
      reason = "the result of cuSPARSE's SpGEMM needs wider indices than its factors";
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Unavailable || error.kind() == ErrorKind::Unsupported) {
        reason = error.what();
      } else if (error.kind() != ErrorKind::OutOfMemory) {
        throw;
      } else if (const auto next = moreFrugalThan(choice)) {
        context.remark(concat("cuSPARSE's SpGEMM ran out of resources in ", nameOf(choice),
                              ": stepped down to ", nameOf(*next)));
        choice = *next;
      } else {
        reason = "cuSPARSE's SpGEMM ran out of resources in every algorithm";
      }
    }
  }
  context.remark(*reason + ": fell back to Spargo's kernel");
  return false;
}

}  // namespace spargo::cuda
