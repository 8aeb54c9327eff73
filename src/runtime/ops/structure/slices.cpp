#include "runtime/ops/structure/slices.h"

#include <algorithm>
#include <array>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/groups.h"
#include "runtime/ops/structure/index_vectors.h"
#include "runtime/ops/structure/selection.h"
#include "runtime/ops/structure/windows.h"

namespace spargo {

using namespace structure;

namespace {

/// Also gives plain values to the offsets and strides that have no effect.
void check(Slice& slice, const Shape& shape) {
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const std::int64_t size = slice.sizes[d];
    require(size >= 0, "a slice cannot have the size ", size);
    if (size <= 1)
      slice.strides[d] = 1;
    if (size == 0) {
      slice.offsets[d] = 0;
      continue;
    }
    require(slice.strides[d] != 0, "a slice cannot have the stride 0");
    const __int128 last = slice.offsets[d] + static_cast<__int128>(size - 1) * slice.strides[d];
    for (const __int128 index : {static_cast<__int128>(slice.offsets[d]), last})
      if (index < 0 || index >= shape[d])
        failOutOfRange(std::clamp<__int128>(index, INT64_MIN, INT64_MAX), d, shape[d]);
  }
}

Window windowOf(const Slice& slice, const Shape& shape) {
  Window window{0, rowMajorStrides(shape)};
  for (std::size_t d = 0; d < shape.size(); ++d) {
    window.start += slice.offsets[d] * window.strides[d];
    window.strides[d] *= slice.strides[d];
  }
  return window;
}

bool takesAll(const Slice& slice, const Shape& shape, std::size_t d) {
  return slice.sizes[d] == shape[d] && slice.strides[d] == 1;
}

/// Drops the entries outside the slice, and numbers the others as it does.
void narrow(const IndexOps& ops, Selection& selection, const Slice& slice, const Shape& shape) {
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (takesAll(slice, shape, d))
      continue;
    const Indices before = selection.along(d);
    const Indices after = Indices::create(before.count, ops.widthFor(slice.sizes[d]));
    ops.forEach(after.count, step::Renumber{ops.write(after), ops.read(before), slice.offsets[d],
                                            slice.strides[d], slice.sizes[d]});
    selection.narrow(d, slice.sizes[d], after, slice.strides[d] > 0);
  }
}

Tensor sliceEntries(const IndexOps& ops, const Tensor& tensor, const Slice& slice,
                    const Format& format) {
  Selection selection(ops, tensor);
  narrow(ops, selection, slice, tensor.shape());
  return selection.build(format);
}

Tensor sliceGroups(const IndexOps& ops, const Tensor& matrix, Slice slice, const Format& format) {
  const std::size_t major = matrix.format().levels[0].dimension, minor = 1 - major;
  const Indices chosen = ops.add({Indices::iota(slice.sizes[major]), slice.strides[major]},
                                 slice.offsets[major], matrix.size(major));
  if (const std::int64_t low = slice.offsets[minor]; slice.strides[minor] == 1)
    return takeGroups(ops, matrix, chosen, low, low + slice.sizes[minor], format);
  if (takesAll(slice, matrix.shape(), major))
    return sliceEntries(ops, matrix, slice, format);
  slice.offsets[major] = 0;
  slice.strides[major] = 1;
  const Format wide{matrix.format().levels, 8, matrix.format().coordinateBytes};
  return sliceEntries(ops, takeGroups(ops, matrix, chosen, 0, matrix.size(minor), wide), slice,
                      format);
}

Tensor insertEntries(const IndexOps& ops, const Tensor& part, const Tensor& tensor,
                     const Slice& slice) {
  Selection inside(ops, tensor), outside = inside;
  narrow(ops, inside, slice, tensor.shape());
  const Indices hits = ops.match(inside.sources(), tensor.valueCount(), outside.sources());
  outside.keep(ops.select(hits.count, step::Outside{ops.read(hits), INT64_MAX}));

  Listing added = listSparsely(ops, part);
  for (std::size_t d = 0; d < tensor.rank(); ++d)
    added.coordinates[d] =
        ops.add({added.coordinates[d], slice.strides[d]}, slice.offsets[d], tensor.size(d));
  return joinListings(ops, std::array{outside.list(), added}, tensor.type(), tensor.shape(),
                      tensor.format());
}

}  // namespace

Tensor slice(Context& context, const Tensor& tensor, Slice slice, const Format& format,
             bool borrows) {
  check(slice, tensor.shape());
  const IndexOps ops(context);
  if (slice.sizes == tensor.shape() &&
      std::ranges::count(slice.strides, 1) == std::ssize(slice.strides))
    return convert(context, tensor, format);
  if (tensor.isSparse())
    return (isGrouped(tensor.format()) ? sliceGroups(ops, tensor, slice, format)
                                       : sliceEntries(ops, tensor, slice, format));
  const BufferRef values =
      readWindow(ops, tensor, windowOf(slice, tensor.shape()), slice.sizes, borrows);
  return convert(context, {tensor.type(), slice.sizes, values}, format);
}

Tensor insertSlice(Context& context, const Tensor& part, Tensor tensor, const Shape& offsets,
                   const Shape& strides) {
  Slice slice{offsets, part.shape(), strides};
  check(slice, tensor.shape());
  const IndexOps ops(context);
  if (std::ranges::count(part.shape(), 0) > 0)
    return tensor;
  if (tensor.isSparse())
    return insertEntries(ops, part, tensor, slice);
  const Tensor dense = convert(context, part, Format::dense());
  // Whatever can fail comes before the tensor is touched.
  dense.values()->device(context, Access::Read);
  const Access access = part.shape() == tensor.shape() ? Access::Overwrite : Access::Update;
  writeWindow(ops, tensor.ownValues(context, access).device(context, access),
              windowOf(slice, tensor.shape()), dense);
  return tensor;
}

}  // namespace spargo
