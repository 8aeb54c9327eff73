#include "runtime/cuda/dense/cusparselt/plan.h"

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {
namespace {

/// The compressed matrix ends with a bit of metadata for each element. On sm_90, version 0.8 reads
/// those of whole tiles, which reach past the size that it asks for.
std::size_t bytesReadPastTheEnd(const DenseOperand& matrix) {
  constexpr std::int64_t kTallestTile = 512, kWidestTile = 256;
  const std::int64_t covered =
      (matrix.rows + kTallestTile) * ceilDiv(matrix.columns, kWidestTile) * kWidestTile;
  return (covered - matrix.rows * matrix.columns) / 8;
}

}  // namespace

DeviceMemory compressForLt(Context& context, const LtHandle& handle, const DenseOperand& matrix) {
  LtMatrix descriptor = describeStructured(handle, matrix);
  std::size_t bytes = 0, scratchBytes = 0;
  SPARGO_CUSPARSELT(cusparseLtSpMMACompressedSize2, handle, descriptor.get(), &bytes,
                    &scratchBytes);
  const std::size_t margin = bytesReadPastTheEnd(matrix);
  DeviceMemory compressed = context.allocate(bytes + margin);
  constexpr std::uint8_t kFirstTwoOfEachFour = 0x44;
  context.queue().setBytes(compressed.get().offsetBy(bytes), kFirstTwoOfEachFour, margin);
  const DeviceMemory scratch = context.allocate(scratchBytes);
  SPARGO_CUSPARSELT(cusparseLtSpMMACompress2, handle, descriptor.get(), /*isSparseA=*/1,
                    CUSPARSE_OPERATION_NON_TRANSPOSE, address<void>(matrix.values),
                    address<void>(compressed), address<void>(scratch), streamOf(context));
  ++context.stats().launches;
  return compressed;
}

LtPlan::LtPlan(const LtHandle& handle, const LtProduct& product, std::optional<int> algorithm)
    : a_(describeStructured(handle, product.a)),
      b_(describeDense(handle, product.b.columnMajor ? product.b.transposed() : product.b)),
      c_(describeDense(handle, product.c)),
      selection_([&](cusparseLtMatmulAlgSelection_t* selection) {
        SPARGO_CUSPARSELT(
            cusparseLtMatmulDescriptorInit, handle, &matmul_, CUSPARSE_OPERATION_NON_TRANSPOSE,
            product.b.columnMajor ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE,
            a_.get(), b_.get(), c_.get(), c_.get(),
            isInteger(product.a.type) ? CUSPARSE_COMPUTE_32I : CUSPARSE_COMPUTE_32F);
        SPARGO_CUSPARSELT(cusparseLtMatmulAlgSelectionInit, handle, selection, &matmul_,
                          CUSPARSELT_MATMUL_ALG_DEFAULT);
      }),
      plan_([&](cusparseLtMatmulPlan_t* plan) {
        if (algorithm)
          SPARGO_CUSPARSELT(cusparseLtMatmulAlgSetAttribute, handle, selection_.get(),
                            CUSPARSELT_MATMUL_ALG_CONFIG_ID, &*algorithm, sizeof(int));
        SPARGO_CUSPARSELT(cusparseLtMatmulPlanInit, handle, plan, &matmul_, selection_.get());
      }) {
  sizeWorkspace(handle);
}

int LtPlan::algorithmCount(const LtHandle& handle) {
  int count = 0;
  SPARGO_CUSPARSELT(cusparseLtMatmulAlgGetAttribute, handle, selection_.get(),
                    CUSPARSELT_MATMUL_ALG_CONFIG_MAX_ID, &count, sizeof count);
  return count;
}

void LtPlan::search(Context& context, const LtHandle& handle, const LtProduct& product) {
  const DeviceMemory workspace = context.allocate(workspaceBytes_);
  cudaStream_t stream = streamOf(context);
  void* c = address<void>(product.c.values);
  SPARGO_CUSPARSELT(cusparseLtMatmulSearch, handle, plan_.get(), &product.alpha,
                    address<void>(product.a.values), address<void>(product.b.values), &product.beta,
                    c, c, address<void>(workspace), &stream, 1);
  sizeWorkspace(handle);
}

void LtPlan::run(Context& context, const LtHandle& handle, const LtProduct& product) {
  const DeviceMemory workspace = context.allocate(workspaceBytes_);
  cudaStream_t stream = streamOf(context);
  void* c = address<void>(product.c.values);
  SPARGO_CUSPARSELT(cusparseLtMatmul, handle, plan_.get(), &product.alpha,
                    address<void>(product.a.values), address<void>(product.b.values), &product.beta,
                    c, c, address<void>(workspace), &stream, 1);
}

void LtPlan::sizeWorkspace(const LtHandle& handle) {
  SPARGO_CUSPARSELT(cusparseLtMatmulGetWorkspace, handle, plan_.get(), &workspaceBytes_);
}

}  // namespace spargo::cuda
