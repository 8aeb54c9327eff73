#include "runtime/ops/structure/assemble.h"

#include "runtime/ops/structure/checked_arrays.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/host_sort.h"
#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/listing.h"

namespace spargo {

using namespace structure;

namespace {

Indices borrow(const std::vector<std::int64_t>& given) {
  return Indices::over(Buffer::overHost(const_cast<std::int64_t*>(given.data()),
                                        given.size() * sizeof(given[0]), nullptr),
                       sizeof(given[0]));
}

std::size_t countOf(const EntryList& list) {
  return list.values ? list.values->bytes() / sizeOf(list.type) : 0;
}

void checkCoordinates(const IndexOps& ops, const EntryList& list) {
  require(list.coordinates.size() == list.shape.size(), "a tensor of rank ", list.shape.size(),
          " needs as many coordinate arrays, but has ", list.coordinates.size());
  for (std::size_t d = 0; d < list.shape.size(); ++d) {
    const std::vector<std::int64_t>& given = list.coordinates[d];
    require(list.shape[d] >= 0, "dimension ", d, " has the negative size ", list.shape[d]);
    require(given.size() == countOf(list), "there are ", countOf(list), " values, but ",
            given.size(), " coordinates for dimension ", d);
    if (const auto entry = ops.findOutside(borrow(given), list.shape[d] - 1))
      fail(ErrorKind::InvalidInput, "dimension ", d, " has size ", list.shape[d], ", but entry ",
           *entry, " has the coordinate ", given[*entry]);
  }
}

}  // namespace

Tensor fromEntries(EntryList list, const Format& format) {
  Context context(openDevice("cpu"));
  const IndexOps ops(context);
  checkCoordinates(ops, list);
  presort(list, format);
  Entries entries{{}, Indices::iota(static_cast<std::int64_t>(countOf(list)))};
  for (std::size_t d = 0; d < list.shape.size(); ++d) {
    // A copy, as the pattern may come to share it.
    entries.coordinates.push_back(ops.add({borrow(list.coordinates[d])}, 0, list.shape[d]));
    list.coordinates[d] = std::vector<std::int64_t>();
  }
  return arrange(ops, entries, true, list.type, list.values ? list.values : Buffer::create(0),
                 list.shape, format);
}

EntryList toEntries(const Tensor& tensor) {
  Context context(openDevice("cpu"));
  const IndexOps ops(context);
  const Listing entries = listEntries(ops, tensor);
  EntryList list{tensor.shape(), {}, tensor.type(), entries.values};
  for (const Indices& coordinates : entries.coordinates) {
    const Indices wide = ops.stored(coordinates, sizeof(std::int64_t));
    const auto items = wide.buffer->read<std::int64_t>();
    list.coordinates.emplace_back(items.begin(), items.end());
  }
  return list;
}

Tensor assemble(Context& context, ElementType type, Shape shape, Format format,
                std::vector<LevelStorage> levels, BufferRef values) {
  const IndexOps ops(context);
  if (format.isDense()) {
    BufferRef exact = firstValues(context, values, type, elementCount(shape));
    return {type, std::move(shape), std::move(exact)};
  }
  const CheckedArrays checked = checkArrays(ops, shape, format, levels, values, type);
  if (!checked.usable)
    return arrange(ops, checked.entries, true, type, values, shape, format);
  return {type,
          std::make_shared<Pattern>(std::move(shape), std::move(format), std::move(levels),
                                    checked.entries.sources.count),
          std::move(values)};
}

Tensor zeros(Context& context, ElementType type, Shape shape, const Format& format) {
  if (format.isDense()) {
    BufferRef values = zeroBuffer(context, type, elementCount(shape));
    return {type, std::move(shape), std::move(values)};
  }
  const std::vector<Indices> noKeys(format.levels.size());
  const PatternRef pattern = buildPattern(IndexOps(context), shape, format, noKeys).pattern;
  return {type, pattern, zeroBuffer(context, type, pattern->entries())};
}

}  // namespace spargo
