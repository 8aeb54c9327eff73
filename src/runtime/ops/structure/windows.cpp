#include "runtime/ops/structure/windows.h"

#include <algorithm>

namespace spargo::structure {
namespace {

/// Neighbouring dimensions that are neighbours on both sides make one digit.
step::Permute digitsOf(const Shape& sizes, const Shape& to, const Shape& from, ElementType type) {
  step::Permute copy{.elementBytes = static_cast<std::int32_t>(sizeOf(type))};
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1)
      continue;
    const bool joins = copy.digits > 0 && copy.strides[copy.digits - 1] == from[d] * sizes[d] &&
                       copy.outStrides[copy.digits - 1] == to[d] * sizes[d];
    requireFewLevels(copy.digits + !joins);
    const int digit = joins ? copy.digits - 1 : copy.digits++;
    copy.sizes[digit] = sizes[d] * (joins ? copy.sizes[digit] : 1);
    copy.outStrides[digit] = to[d];
    copy.strides[digit] = from[d];
  }
  return copy;
}

bool isOnePiece(const step::Permute& copy) {
  return copy.digits == 0 || (copy.digits == 1 && copy.strides[0] == 1 && copy.outStrides[0] == 1);
}

void run(const IndexOps& ops, const step::Permute& copy, std::int64_t count) {
  if (isOnePiece(copy))
    ops.context().queue().copy(copy.out, copy.in, count * copy.elementBytes);
  else if (copy.digits == 2 && copy.strides[0] == 1 && copy.strides[1] > 1 &&
           copy.outStrides[1] == 1)
    ops.kernels().copyMatrix(ops.context(), {copy.out, copy.outStrides[0], 1},
                             {copy.in, 1, copy.strides[1]}, copy.sizes[0], copy.sizes[1],
                             copy.elementBytes);
  else
    ops.forEach(count, copy);
}

}  // namespace

Shape rowMajorStrides(const Shape& sizes) {
  Shape strides(sizes.size(), 1);
  if (elementCount(sizes) > 0) {
    for (std::size_t d = sizes.size(); d-- > 1;)
      strides[d - 1] = strides[d] * sizes[d];
  }
  return strides;
}

BufferRef readWindow(const IndexOps& ops, const Tensor& dense, const Window& window,
                     const Shape& sizes, bool borrows) {
  const std::int64_t count = elementCount(sizes);
  const std::size_t bytes = arrayBytes(count, sizeOf(dense.type()));
  if (count == 0)
    return Buffer::create(0);
  step::Permute copy = digitsOf(sizes, rowMajorStrides(sizes), window.strides, dense.type());
  if (isOnePiece(copy) && count == dense.valueCount())
    return dense.values();
  // Kernels load 16 bytes at a time. And the host would fetch the whole to read a small part.
  constexpr std::size_t kAlignment = 16, kLeastBorrowedBytes = 1 << 16;
  const std::size_t offset = window.start * copy.elementBytes;
  if (isOnePiece(copy) && borrows && offset % kAlignment == 0 && bytes >= kLeastBorrowedBytes)
    return Buffer::partOf(dense.values(), offset, bytes);

  BufferRef result = Buffer::create(bytes);
  copy.in = dense.values()->device(ops.context(), Access::Read).offsetBy(offset);
  copy.out = result->device(ops.context(), Access::Overwrite);
  run(ops, copy, count);
  return result;
}

void writeWindow(const IndexOps& ops, DevicePtr out, const Window& window, const Tensor& dense) {
  if (dense.valueCount() == 0)
    return;
  step::Permute copy =
      digitsOf(dense.shape(), window.strides, rowMajorStrides(dense.shape()), dense.type());
  copy.in = dense.values()->device(ops.context(), Access::Read);
  copy.out = out.offsetBy(window.start * copy.elementBytes);
  run(ops, copy, dense.valueCount());
}

Slabs Slabs::of(const Shape& shape, std::size_t first, std::size_t count) {
  const auto product = [&](std::size_t begin, std::size_t end) {
    return elementCount({shape.begin() + begin, shape.begin() + end});
  };
  return {product(0, first), product(first, first + count), product(first + count, shape.size())};
}

}  // namespace spargo::structure
