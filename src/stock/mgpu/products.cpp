// Entry points for the products. Each adds to its output, apart from SpGEMM. The runtime finds its
// own workspace, so the caller's is never used.
#include <algorithm>
#include <new>

#include "runtime/ops/structure/assemble.h"
#include "stock/mgpu/arrays.h"
#include "stock/mgpu/interface.h"
#include "stock/mgpu/library.h"
#include "stock/mgpu/operands.h"

using namespace spargo;
using namespace spargo::mgpu;

namespace {

/// Not zero, because the size passed back is all that tells SpGEMM's real call from its query.
constexpr int64_t kSpgemmWorkspaceBytes = 16;

struct SpgemmHandle {
  std::optional<Tensor> product;
};

struct TwoOfFourHandle {
  DenseHandle matrix;
  int32_t modeA = 0, modeB = 0;
  Pruning pruning = Pruning::None;
};

/// Runs `product(right, out)` and leaves its result in the array of `outHandle`.
void addToDense(Context& context, void* rightHandle, void* outHandle,
                FunctionRef<Tensor(const Tensor&, Tensor)> product) {
  const auto& right = handleAs<DenseHandle>(rightHandle);
  const auto& out = handleAs<DenseHandle>(outHandle);
  Tensor rightTensor = right.tensor(context);
  if (right.values == out.values)
    rightTensor = {right.type, rightTensor.shape(), rightTensor.values()->clone(context)};
  storeArray(context, out.values, *product(rightTensor, out.tensor(context)).values());
}

}  // namespace

int64_t mgpuSpMVBufferSize(int32_t, void*, void*, void*, int32_t, void*) { return 0; }
int64_t mgpuSpMMBufferSize(int32_t, int32_t, void*, void*, void*, int32_t, void*) { return 0; }
int64_t mgpuSDDMMBufferSize(int32_t, int32_t, void*, void*, void*, int32_t, void*) { return 0; }

void mgpuSpMV(int32_t modeA, void* a, void* x, void* y, int32_t computeType, void* /*workspace*/,
              void* stream) {
  onStream(__func__, stream, [&](Context& context) {
    const Tensor matrix = handleAs<SparseHandle>(a).tensor(context);
    addToDense(context, x, y, [&](const Tensor& vector, Tensor out) {
      requireComputeType(computeType, out.type());
      return spmv(context, factorOf(matrix, modeA), {vector}, std::move(out));
    });
  });
}

void mgpuSpMM(int32_t modeA, int32_t modeB, void* a, void* b, void* c, int32_t computeType,
              void* /*workspace*/, void* stream) {
  onStream(__func__, stream, [&](Context& context) {
    const Tensor left = handleAs<SparseHandle>(a).tensor(context);
    addToDense(context, b, c, [&](const Tensor& right, Tensor out) {
      requireComputeType(computeType, out.type());
      return spmm(context, factorOf(left, modeA), factorOf(right, modeB), std::move(out));
    });
  });
}

void mgpuSDDMM(int32_t modeA, int32_t modeB, void* a, void* b, void* c, int32_t computeType,
               void* /*workspace*/, void* stream) {
  onStream(__func__, stream, [&](Context& context) {
    const Tensor left = handleAs<DenseHandle>(a).tensor(context);
    const Tensor right = handleAs<DenseHandle>(b).tensor(context);
    auto& mask = handleAs<SparseHandle>(c);
    requireComputeType(computeType, mask.arrays().type);
    const Tensor result = sddmm(context, factorOf(left, modeA), factorOf(right, modeB),
                                mask.tensor(context), Sampling::Add);
    storeArray(context, mask.arrays().values, *result.values());
  });
}

void* mgpuSpGEMMCreateDescr(void* /*stream*/) {
  return guarded(__func__, [] { return new SpgemmHandle; });
}

void mgpuSpGEMMDestroyDescr(void* descriptor, void* /*stream*/) {
  delete static_cast<SpgemmHandle*>(descriptor);
}

int64_t mgpuSpGEMMWorkEstimation(void*, int32_t, int32_t, void*, void*, void*, int32_t, int64_t,
                                 void*, void*) {
  return kSpgemmWorkspaceBytes;
}

int64_t mgpuSpGEMMCompute(void* descriptor, int32_t modeA, int32_t modeB, void* a, void* b, void* c,
                          int32_t computeType, int64_t bytes, void* /*workspace*/, void* stream) {
  if (bytes == 0)
    return kSpgemmWorkspaceBytes;
  onStream(__func__, stream, [&](Context& context) {
    const Tensor left = handleAs<SparseHandle>(a).tensor(context);
    const Tensor right = handleAs<SparseHandle>(b).tensor(context);
    auto& out = handleAs<SparseHandle>(c);
    SparseArrays arrays = out.arrays();
    require(arrays.layout == SparseLayout::Compressed && arrays.format.levels.size() == 2,
            "the result must be CSR or CSC");
    requireComputeType(computeType, arrays.type);
    // MLIR leaves the result's arrays undefined, so nothing is added to them.
    SpgemmOptions options;
    options.readsOutput = false;
    Tensor product = spgemm(context, factorOf(left, modeA), factorOf(right, modeB),
                            zeros(context, arrays.type, arrays.shape, arrays.format), options);
    arrays.entries = product.valueCount();
    out.setArrays(std::move(arrays));
    handleAs<SpgemmHandle>(descriptor).product = std::move(product);
  });
  return bytes;
}

void mgpuSpGEMMCopy(void* descriptor, int32_t, int32_t, void*, void*, void* c, int32_t,
                    void* stream) {
  onStream(__func__, stream, [&](Context& context) {
    const std::optional<Tensor>& product = handleAs<SpgemmHandle>(descriptor).product;
    require(product.has_value(),
            "there is no product yet; call mgpuSpGEMMCompute with the size that it returns");
    const SparseArrays arrays = handleAs<SparseHandle>(c).arrays();
    const LevelStorage& level = product->pattern()->levels()[1];
    storeArray(context, arrays.outer, *level.positions);
    storeArray(context, arrays.inner, *level.coordinates);
    storeArray(context, arrays.values, *product->values());
  });
}

void mgpuCreateCuSparseLtDnMat(void* storage, int64_t rows, int64_t columns, void* values,
                               int32_t type, void* /*stream*/) {
  guarded(__func__,
          [&] { new (storage) DenseHandle{2, {rows, columns}, valueType(type), values}; });
}

void mgpuCusparseLtCreate2To4SpMat(void* storage, int64_t rows, int64_t columns, void* values,
                                   int32_t type, void* /*stream*/) {
  guarded(__func__,
          [&] { new (storage) TwoOfFourHandle{{2, {rows, columns}, valueType(type), values}}; });
}

void mgpuDestroyCuSparseLtDnMat(void* /*matrix*/, void* /*stream*/) {}
void mgpuDestroyCuSparseLtSpMat(void* /*matrix*/, void* /*stream*/) {}

// MLIR's compute codes are those of an old cuSPARSELt, where 0 meant f16 and 1 any wider sum. The
// runtime sums in f32 or i32, which is precise enough for both.
void mgpuCuSparseLtSpMMBufferSize(int64_t* sizes, int32_t modeA, int32_t modeB, void* a,
                                  void* /*b*/, void* /*c*/, int32_t /*computeType*/, int32_t prune,
                                  void* /*stream*/) {
  guarded(__func__, [&] {
    require(prune >= 0 && prune <= 2, "the prune flag is ", prune, ", but must be 0, 1 or 2");
    auto& handle = handleAs<TwoOfFourHandle>(a);
    handle.modeA = modeA;
    handle.modeB = modeB;
    handle.pruning = std::array{Pruning::None, Pruning::Prune, Pruning::PruneAndCheck}[prune];
    std::fill_n(sizes, 3, 0);
  });
}

void mgpuCuSparseLtSpMM(void* a, void* b, void* c, void* /*workspace*/, void* /*compressed*/,
                        void* /*scratch*/, void* stream) {
  onStream(__func__, stream, [&](Context& context) {
    const auto& handle = handleAs<TwoOfFourHandle>(a);
    const Tensor left = handle.matrix.tensor(context);
    addToDense(context, b, c, [&](const Tensor& right, Tensor out) {
      return spmm24(context, factorOf(left, handle.modeA), factorOf(right, handle.modeB),
                    std::move(out), handle.pruning);
    });
  });
}
