#include "support/abi_types.h"

#include <algorithm>
#include <span>

#include "support/api_types.h"

namespace spargo::abi {
namespace {

std::span<const SpargoSlot> leading(const SpargoSlot* slots, std::int64_t role) {
  std::size_t count = 0;
  while (slots[count].role == role)
    ++count;
  return {slots, count};
}

}  // namespace

ElementType elementOf(const SpargoType& type) {
  return api::elementOf(static_cast<SpargoElement>(type.element));
}

bool isUnsigned(const SpargoType& type) {
  return api::isUnsigned(static_cast<SpargoElement>(type.element));
}

Format formatOf(const SpargoType& type) {
  if (type.levelCount == 0)
    return Format::dense();
  Format format{{}, type.positionBytes, type.coordinateBytes};
  for (const SpargoLevel& level : std::span(type.levels, type.levelCount))
    format.levels.push_back({.kind = static_cast<LevelKind>(level.kind),
                             .dimension = level.dimension,
                             .part = static_cast<LevelPart>(level.part),
                             .blockSize = level.blockSize,
                             .stored = level.stored,
                             .unique = level.unique != 0,
                             .ordered = level.ordered != 0,
                             .interleaved = level.interleaved != 0});
  return format;
}

bool fits(const Shape& shape, const SpargoType& type) {
  return std::ranges::equal(shape, std::span(type.shape, type.rank), [](auto size, auto wanted) {
    return wanted == kSpargoAnySize || size == wanted;
  });
}

std::string describe(const SpargoType& type) {
  std::string text = type.levelCount > 0 ? "sparse " : "";
  for (const std::int64_t size : shapeOf(type))
    text += (size == kSpargoAnySize ? "?" : std::to_string(size)) + "x";
  return text += nameOf(elementOf(type));
}

std::span<const SpargoSlot> parametersOf(const SpargoCompiled& function) {
  return leading(function.signature, kSpargoParameter);
}

std::span<const SpargoSlot> resultsOf(const SpargoCompiled& function) {
  return leading(function.signature + parametersOf(function).size(), kSpargoResult);
}

}  // namespace spargo::abi
