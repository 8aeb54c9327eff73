// Entry points that make, change and destroy dense and sparse handles. None of them reads an array.
#include "stock/mgpu/interface.h"
#include "stock/mgpu/library.h"
#include "stock/mgpu/operands.h"

using namespace spargo;
using namespace spargo::mgpu;

namespace {

struct Codes {
  int32_t position, index, value;
};

constexpr int32_t kIndex64 = 3;

void* createSparse(SparseLayout layout, Shape shape, Format format, int64_t entries,
                   std::array<void*, 3> arrays, Codes codes) {
  require(shape[0] >= 0 && shape[1] >= 0 && entries >= 0, "a ", describe(shape), " matrix with ",
          entries, " entries has a negative size");
  format.positionBytes = indexBytes(codes.position);
  format.coordinateBytes = indexBytes(codes.index);
  return new SparseHandle({layout, std::move(shape), std::move(format), valueType(codes.value),
                           entries, arrays[0], arrays[1], arrays[2]});
}

}  // namespace

void* mgpuCreateDnVec(int64_t size, void* values, int32_t type, void* /*stream*/) {
  return guarded(__func__, [&] { return new DenseHandle{1, {size, 1}, valueType(type), values}; });
}

void* mgpuCreateDnMat(int64_t rows, int64_t columns, void* values, int32_t type, void* /*stream*/) {
  return guarded(__func__,
                 [&] { return new DenseHandle{2, {rows, columns}, valueType(type), values}; });
}

void mgpuDestroyDnVec(void* vector, void* /*stream*/) { delete static_cast<DenseHandle*>(vector); }

void mgpuDestroyDnMat(void* matrix, void* /*stream*/) { delete static_cast<DenseHandle*>(matrix); }

void* mgpuCreateCoo(int64_t rows, int64_t columns, int64_t entries, void* rowIndices,
                    void* columnIndices, void* values, int32_t indexType, int32_t type,
                    void* /*stream*/) {
  return guarded(__func__, [&] {
    return createSparse(SparseLayout::Coo, {rows, columns}, Format::coo(), entries,
                        {rowIndices, columnIndices, values}, {kIndex64, indexType, type});
  });
}

void* mgpuCreateCooAoS(int64_t rows, int64_t columns, int64_t entries, void* indices, void* values,
                       int32_t indexType, int32_t type, void* /*stream*/) {
  return guarded(__func__, [&] {
    return createSparse(SparseLayout::InterleavedCoo, {rows, columns}, Format::coo(), entries,
                        {indices, nullptr, values}, {kIndex64, indexType, type});
  });
}

void* mgpuCreateCsr(int64_t rows, int64_t columns, int64_t entries, void* positions, void* indices,
                    void* values, int32_t positionType, int32_t indexType, int32_t type,
                    void* /*stream*/) {
  return guarded(__func__, [&] {
    return createSparse(SparseLayout::Compressed, {rows, columns}, Format::csr(), entries,
                        {positions, indices, values}, {positionType, indexType, type});
  });
}

void* mgpuCreateCsc(int64_t rows, int64_t columns, int64_t entries, void* positions, void* indices,
                    void* values, int32_t positionType, int32_t indexType, int32_t type,
                    void* /*stream*/) {
  return guarded(__func__, [&] {
    return createSparse(SparseLayout::Compressed, {rows, columns}, Format::csc(), entries,
                        {positions, indices, values}, {positionType, indexType, type});
  });
}

void* mgpuCreateBsr(int64_t blockRows, int64_t blockColumns, int64_t blocks, int64_t blockHeight,
                    int64_t blockWidth, void* positions, void* indices, void* values,
                    int32_t positionType, int32_t indexType, int32_t type, void* /*stream*/) {
  return guarded(__func__, [&] {
    require(blockHeight > 0 && blockWidth > 0, "blocks of ", blockHeight, "x", blockWidth,
            " are empty");
    const Shape shape = {elementCount({blockRows, blockHeight}),
                         elementCount({blockColumns, blockWidth})};
    return createSparse(SparseLayout::Compressed, shape, Format::bsr(blockHeight, blockWidth),
                        blocks, {positions, indices, values}, {positionType, indexType, type});
  });
}

void mgpuDestroySpMat(void* matrix, void* /*stream*/) { delete static_cast<SparseHandle*>(matrix); }

void mgpuSpMatGetSize(void* matrix, int64_t* rows, int64_t* columns, int64_t* entries,
                      void* /*stream*/) {
  guarded(__func__, [&] {
    const SparseArrays arrays = handleAs<SparseHandle>(matrix).arrays();
    *rows = arrays.shape[0];
    *columns = arrays.shape[1];
    *entries = arrays.entries;
  });
}

void mgpuSetCsrPointers(void* matrix, void* positions, void* indices, void* values,
                        void* /*stream*/) {
  guarded(__func__, [&] {
    auto& handle = handleAs<SparseHandle>(matrix);
    SparseArrays arrays = handle.arrays();
    require(arrays.layout == SparseLayout::Compressed, "the matrix is COO, but CSR is needed");
    arrays.outer = positions;
    arrays.inner = indices;
    arrays.values = values;
    handle.setArrays(std::move(arrays));
  });
}
