#include "runtime/cuda/dense/kernels.h"

#include "runtime/cuda/dense/cublas_library.h"
#include "runtime/cuda/dense/own_kernels.h"
#include "runtime/cuda/dense/structured.h"

namespace spargo::cuda {
namespace {

class CudaDenseKernels : public DenseKernels {
public:
  void gemm(Context& context, const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
            const ProductSpec& call) override {
    tiledGemm(context, a, b, c, call);
  }

  std::string blasObstacle(ElementType input, std::int64_t /*largestSize*/) override {
    return cublasObstacle(input);
  }

  void blasGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                const DenseOperand& c, const ProductSpec& call) override {
    // Some of cuBLAS's kernels apply alpha to a factor, which may then vanish or overflow. With a
    // half-width result they do so in f32, and the unscaled sums might not fit.
    if (call.alpha.isOne() || c.type != sumType(c.type))
      return cublasGemm(context, a, b, c, call);
    DenseOperand sums = c;
    const DeviceMemory apart =
        call.readsOutput ? context.allocate(c.rows * c.columns * sizeOf(c.type)) : DeviceMemory();
    if (call.readsOutput)
      sums.values = apart.get();
    cublasGemm(context, a, b, sums, {.readsOutput = false});
    accumulate(context, sums, c, call);
  }

  std::string compressionObstacle(ElementType input, ElementType output,
                                  std::int64_t depth) override {
    using enum ElementType;
    if (input != I8 && input != F16 && input != BF16)
      return concat("cuSPARSELt lacks ", input, input == F32 ? " but as TF32" : "");
    if (output != (input == I8 ? I32 : input))
      return concat("cuSPARSELt has no ", output, " result for ", input);
    // Its scaling is in f32, which holds every sum of 1024 products of i8 but not of more.
    constexpr std::int64_t kExactDepth = 2048;
    if (input == I8 && depth > kExactDepth)
      return concat("cuSPARSELt may round sums of i8 over more than ", kExactDepth, " columns");
    const LibraryStatus& library = cusparseLtStatus();
    return library.found ? "" : concat("cuSPARSELt is not available (", library.detail, ")");
  }

  std::unique_ptr<CompressedMatrix> compress(Context& context,
                                             const DenseOperand& matrix) override {
    return compressStructured(context, matrix);
  }
};

}  // namespace

DenseKernels& denseKernels() {
  static CudaDenseKernels kernels;
  return kernels;
}

}  // namespace spargo::cuda
