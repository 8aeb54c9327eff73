#include "runtime/cuda/products/dense_view.h"

#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

void copy(Context& context, const DenseView& to, const DenseView& from) {
  context.device().kernels<StructureKernels>().copyMatrix(
      context, {to.values, to.rowStride, to.columnStride},
      {from.values, from.rowStride, from.columnStride}, to.rows, to.columns,
      static_cast<std::int32_t>(sizeOf(to.type)));
}

}  // namespace

DenseView::DenseView(const DenseOperand& matrix)
    : values(matrix.values),
      type(matrix.type),
      rows(matrix.rows),
      columns(matrix.columns),
      rowStride(matrix.rowStride()),
      columnStride(matrix.columnStride()) {}

bool DenseView::isVectorized(std::size_t vectorBytes) const {
  const std::size_t rowBytes = rowStride * sizeOf(type);
  return columnStride == 1 && values.isAligned(vectorBytes) && rowBytes % vectorBytes == 0;
}

Vectorized::Vectorized(Context& context, const DenseView& matrix, Contents contents,
                       std::size_t vectorBytes)
    : original_(matrix), view_(matrix) {
  if (matrix.isVectorized(vectorBytes))
    return;
  const std::size_t size = sizeOf(matrix.type);
  view_.rowStride = ceilDiv(matrix.columns * size, vectorBytes) * vectorBytes / size;
  view_.columnStride = 1;
  copy_ = context.allocate(view_.rows * view_.rowStride * size);
  view_.values = copy_.get();
  if (contents == Contents::Undefined)
    return;
  if (view_.rowStride != view_.columns)
    context.queue().setBytes(view_.values, 0, copy_.bytes());
  copy(context, view_, original_);
}

void Vectorized::copyBack(Context& context) const {
  if (view_.values != original_.values)
    copy(context, original_, view_);
}

}  // namespace spargo::cuda
