#include "runtime/abi/mlir_layout.h"

#include <cstring>
#include <utility>

#include "runtime/ops/structure/assemble.h"

namespace spargo::abi {
namespace {

/// A position array, or the coordinate array of `width` levels.
struct IndexArray {
  bool positions;
  std::size_t level;
  std::size_t width = 1;
};

std::vector<IndexArray> indexArrays(const Format& format) {
  std::vector<IndexArray> arrays;
  for (std::size_t level = 0; level < format.levels.size(); ++level) {
    const LevelKind kind = format.levels[level].kind;
    if (kind == LevelKind::Compressed || kind == LevelKind::LooseCompressed)
      arrays.push_back({true, level});
    if (format.levels[level].interleaved)
      ++arrays.back().width;
    else if (kind != LevelKind::Dense)
      arrays.push_back({false, level});
  }
  return arrays;
}

void copyStrided(std::byte* to, std::size_t toStride, const std::byte* from, std::size_t fromStride,
                 std::size_t count, std::size_t itemBytes) {
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(to + i * toStride, from + i * fromStride, itemBytes);
}

BufferRef interleave(const Pattern& pattern, const IndexArray& array) {
  const BufferRef& first = pattern.levels()[array.level].coordinates;
  if (array.width == 1)
    return first;
  const std::size_t item = pattern.format().coordinateBytes;
  BufferRef all = Buffer::create(first->bytes() * array.width);
  for (std::size_t part = 0; part < array.width && first->bytes() > 0; ++part)
    copyStrided(all->write<std::byte>().data() + part * item, array.width * item,
                pattern.levels()[array.level + part].coordinates->read<std::byte>().data(), item,
                first->bytes() / item, item);
  return all;
}

BufferRef separate(const BufferRef& all, std::size_t part, std::size_t width, std::size_t item) {
  if (width == 1)
    return all;
  const std::size_t count = all->bytes() / (width * item);
  BufferRef one = Buffer::create(count * item);
  if (count > 0)
    copyStrided(one->write<std::byte>().data(), item, all->read<std::byte>().data() + part * item,
                width * item, count, item);
  return one;
}

}  // namespace

std::vector<std::size_t> itemSizes(ElementType type, const Format& format) {
  std::vector<std::size_t> sizes;
  for (const IndexArray& array : indexArrays(format))
    sizes.push_back(array.positions ? format.positionBytes : format.coordinateBytes);
  sizes.push_back(sizeOf(type));
  return sizes;
}

std::vector<BufferRef> toMlirLayout(const Tensor& tensor) {
  std::vector<BufferRef> arrays;
  for (const IndexArray& array : indexArrays(tensor.format()))
    arrays.push_back(array.positions ? tensor.pattern()->levels()[array.level].positions
                                     : interleave(*tensor.pattern(), array));
  arrays.push_back(tensor.values());
  return arrays;
}

Tensor fromMlirLayout(Context& context, ElementType type, Shape shape, const Format& format,
                      const std::vector<BufferRef>& arrays) {
  if (format.isDense())
    return {type, std::move(shape), arrays.back()};
  std::vector<LevelStorage> levels(format.levels.size());
  auto next = arrays.begin();
  for (const IndexArray& array : indexArrays(format)) {
    const BufferRef& buffer = *next++;
    if (array.positions)
      levels[array.level].positions = buffer;
    else
      for (std::size_t part = 0; part < array.width; ++part)
        levels[array.level + part].coordinates =
            separate(buffer, part, array.width, format.coordinateBytes);
  }
  return assemble(context, type, std::move(shape), format, std::move(levels), arrays.back());
}

}  // namespace spargo::abi
