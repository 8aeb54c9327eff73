#include "support/api_types.h"

#include <algorithm>
#include <cstring>

namespace spargo::api {
namespace {

constexpr std::size_t kMostDimensions = std::extent_v<decltype(SpargoTensorType::shape)>;
constexpr int kSignedToUnsigned = kSpargoU8 - kSpargoI8;

}  // namespace

ElementType elementOf(SpargoElement element) {
  static_assert(static_cast<int>(ElementType::C64) == kSpargoC64);
  require(element <= kSpargoU64, "unknown element type ", static_cast<int>(element));
  return static_cast<ElementType>(isUnsigned(element) ? element - kSignedToUnsigned : element);
}

Shape shapeOf(const SpargoTensorType& type) {
  require(type.rank >= 0 && static_cast<std::size_t>(type.rank) <= kMostDimensions,
          "a tensor's rank must be from 0 to ", kMostDimensions, ", but is ", type.rank);
  return {type.shape, type.shape + type.rank};
}

std::string_view formatNameOf(const SpargoTensorType& type) {
  return {type.format, strnlen(type.format, sizeof(type.format))};
}

SpargoTensorType publicType(ElementType element, const Shape& shape, std::string_view format,
                            bool isUnsigned) {
  if (shape.size() > kMostDimensions)
    fail(ErrorKind::Unsupported, "the tensor has ", shape.size(), " dimensions; the limit is ",
         kMostDimensions);
  const int number = static_cast<int>(element) + (isUnsigned ? kSignedToUnsigned : 0);
  SpargoTensorType type{static_cast<SpargoElement>(number), static_cast<int>(shape.size())};
  std::ranges::copy(shape, type.shape);
  format.copy(type.format, sizeof(type.format) - 1);
  return type;
}

}  // namespace spargo::api
