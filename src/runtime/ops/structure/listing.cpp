#include "runtime/ops/structure/listing.h"

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/level_walk.h"
#include "runtime/ops/structure/selection.h"

namespace spargo::structure {
namespace {

Entries elementsOf(const IndexOps& ops, const Tensor& dense) {
  Entries entries{std::vector<Indices>(dense.rank()), Indices::iota(dense.valueCount())};
  if (dense.valueCount() > 0) {
    std::int64_t stride = 1;
    for (std::size_t d = dense.rank(); d-- > 0; stride *= dense.size(d))
      entries.coordinates[d] = ops.digit(entries.sources, stride, dense.size(d));
  }
  return entries;
}

}  // namespace

Listing listEntries(const IndexOps& ops, const Tensor& tensor) {
  Entries entries = tensor.isSparse() ? entriesOf(ops, *tensor.pattern()) : elementsOf(ops, tensor);
  return {std::move(entries.coordinates),
          takeValues(ops, tensor.type(), tensor.values(), entries.sources), entries.sources.count};
}

Tensor withoutPadding(const IndexOps& ops, const Tensor& tensor) {
  const Format coo = Format::coo(tensor.rank(), 8);
  if (!tensor.isSparse())
    return convert(ops.context(), tensor, coo);
  if (tensor.format().levels.back().kind != LevelKind::Dense && !tensor.format().isStructured())
    return tensor;
  Selection selection(ops, tensor);
  const BufferRef values = takeValues(ops, tensor.type(), tensor.values(), selection.sources());
  selection.keep(
      ops.select(selection.sources().count,
                 step::Nonzero{{values->device(ops.context(), Access::Read), tensor.type()}}));
  return selection.build(coo);
}

Listing listSparsely(const IndexOps& ops, const Tensor& tensor) {
  return listEntries(ops, withoutPadding(ops, tensor));
}

Tensor joinListings(const IndexOps& ops, std::span<const Listing> listings, ElementType type,
                    const Shape& shape, const Format& format, Folding folding) {
  std::int64_t total = 0;
  for (const Listing& listing : listings)
    total += listing.count;
  Entries entries{{}, Indices::iota(total)};
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const IndexArray all =
        ops.write(entries.coordinates.emplace_back(Indices::create(total, ops.widthFor(shape[d]))));
    for (std::int64_t start = 0; const Listing& listing : listings) {
      copyIndices(ops, all, start, listing.coordinates[d]);
      start += listing.count;
    }
  }
  const BufferRef values = Buffer::create(arrayBytes(total, sizeOf(type)));
  const DevicePtr all = values->device(ops.context(), Access::Overwrite);
  for (std::size_t start = 0; const Listing& listing : listings) {
    copyValues(ops, all, start, listing.values);
    start += listing.values->bytes();
  }
  return arrange(ops, entries, true, type, values, shape, format, folding);
}

void copyIndices(const IndexOps& ops, IndexArray all, std::int64_t start, const Indices& part,
                 std::int64_t shift) {
  const IndexArray to{all.data.offsetBy(start * all.bytes), all.bytes};
  if (part.count > 0 && !part.isIota() && part.bytes == all.bytes && shift == 0)
    ops.context().queue().copy(to.data, ops.read(part).data, part.count * part.bytes);
  else
    ops.forEach(part.count, step::Affine{to, ops.read(part), {}, 1, 0, shift});
}

void copyValues(const IndexOps& ops, DevicePtr all, std::size_t startByte, const BufferRef& part) {
  if (part->bytes() > 0)
    ops.context().queue().copy(all.offsetBy(startByte), part->device(ops.context(), Access::Read),
                               part->bytes());
}

}  // namespace spargo::structure
