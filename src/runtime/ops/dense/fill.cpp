#include "runtime/ops/dense/fill.h"

#include <algorithm>

#include "io/tensor_data.h"
#include "runtime/ops/structure/assemble.h"
#include "support/parallel.h"

namespace spargo {
namespace {

constexpr std::int64_t kRandomEntriesPerRow = 16;

/// The SplitMix64 sequence, at any place, so that threads may share the work.
std::uint64_t randomBits(std::uint64_t seed, std::uint64_t index) {
  const auto mix = [](std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  };
  return mix(mix(seed) + (index + 1) * 0x9e3779b97f4a7c15);
}

Complex<double> randomValue(ElementType type, std::uint64_t bits) {
  if (isInteger(type))
    return {type == ElementType::I1 ? bits % 2 : static_cast<double>(bits % 9) - 4, 0};
  // 24 bits a part, so that f32 and f64 get the same numbers.
  const auto uniform = [](std::uint64_t part) { return (part & 0xffffff) * 0x1p-23 - 1; };
  return {uniform(bits), uniform(bits >> 32)};
}

using ValueAt = FunctionRef<Complex<double>(std::int64_t)>;

BufferRef makeValues(ElementType type, std::int64_t count, ValueAt valueAt) {
  BufferRef values = Buffer::create(count * sizeOf(type));
  visitType(type, [&]<typename T>() {
    const std::span<T> items = values->write<T>();
    parallelFor(count, 1 << 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index)
        items[index] = numericCast<T>(valueAt(index));
    });
  });
  return values;
}

Tensor makeDense(ElementType type, const Shape& shape, ValueAt valueAt) {
  io::requireFitsMemory(shape, sizeOf(type), "elements");
  return {type, shape, makeValues(type, elementCount(shape), valueAt)};
}

}  // namespace

Tensor zerosTensor(ElementType type, const Shape& shape, const Format& format) {
  if (format.isDense())
    return makeDense(type, shape, [](std::int64_t) { return Complex<double>{0, 0}; });
  return fromEntries({shape, std::vector<io::Indices>(shape.size()), type, Buffer::create(0)},
                     format);
}

Tensor onesTensor(ElementType type, const Shape& shape, const Format& format) {
  if (!format.isDense())
    io::requireFitsMemory(shape, sizeOf(type) + shape.size() * sizeof(std::int64_t), "entries");
  const Tensor ones = makeDense(type, shape, [](std::int64_t) { return Complex<double>{1, 0}; });
  return format.isDense() ? ones : fromEntries(toEntries(ones), format);
}

Tensor randomTensor(ElementType type, const Shape& shape, const Format& format, std::uint64_t seed,
                    std::int64_t first) {
  const auto valueAt = [&](std::int64_t index) {
    return randomValue(type, randomBits(seed, first + index));
  };
  if (format.isDense())
    return makeDense(type, shape, valueAt);

  // Each row is cut into equal stretches that get one entry each, so none repeats.
  const Level& last = format.levels.back();
  const bool structured = last.kind == LevelKind::Structured;
  const std::size_t along = structured ? last.dimension : shape.size() - 1;
  Shape stretches = shape;
  stretches[along] = structured ? shape[along] / last.blockSize * last.stored
                                : std::min(shape[along], kRandomEntriesPerRow);
  const std::int64_t count = io::requireFitsMemory(
      stretches, sizeOf(type) + shape.size() * sizeof(std::int64_t), "entries");
  EntryList entries = {shape, std::vector(shape.size(), io::Indices(count)), type,
                       makeValues(type, count, valueAt)};
  for (std::int64_t entry = 0; entry < count; ++entry) {
    std::int64_t rest = entry;
    for (std::size_t dimension = shape.size(); dimension-- > 0; rest /= stretches[dimension])
      entries.coordinates[dimension][entry] = rest % stretches[dimension];
    std::int64_t& coordinate = entries.coordinates[along][entry];
    const auto startOf = [&](std::int64_t stretch) {
      return static_cast<std::int64_t>(__int128_t{stretch} * shape[along] / stretches[along]);
    };
    const std::uint64_t width = startOf(coordinate + 1) - startOf(coordinate);
    coordinate = startOf(coordinate) + static_cast<std::int64_t>(randomBits(~seed, entry) % width);
  }
  return fromEntries(std::move(entries), format);
}

}  // namespace spargo
