#include "support/format.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace spargo {
namespace {

Format twoLevels(LevelKind outer, std::int32_t outerDimension, std::int32_t indexBytes) {
  return {{{outer, outerDimension}, {LevelKind::Compressed, 1 - outerDimension}},
          indexBytes,
          indexBytes};
}

}  // namespace

std::string describe(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape)
    text += (text.empty() ? "" : "x") + std::to_string(size);
  return shape.empty() ? "scalar" : text;
}

std::int64_t elementCount(const Shape& shape) {
  std::int64_t count = 1;
  bool overflowed = false;
  for (const std::int64_t size : shape) {
    if (size < 0)
      fail(ErrorKind::InvalidInput, "the shape ", describe(shape), " has a negative size");
    overflowed |= __builtin_mul_overflow(count, size, &count);
    if (size == 0)
      return 0;
  }
  if (overflowed)
    fail(ErrorKind::OutOfMemory, "the shape ", describe(shape), " has more than 2^63 elements");
  return count;
}

Format Format::csr(std::int32_t indexBytes) { return twoLevels(LevelKind::Dense, 0, indexBytes); }

Format Format::csc(std::int32_t indexBytes) { return twoLevels(LevelKind::Dense, 1, indexBytes); }

Format Format::dcsr(std::int32_t indexBytes) {
  return twoLevels(LevelKind::Compressed, 0, indexBytes);
}

Format Format::coo(std::int32_t rank, std::int32_t indexBytes) {
  Format format{{}, indexBytes, indexBytes};
  for (std::int32_t dimension = 0; dimension < rank; ++dimension)
    format.levels.push_back({.kind = dimension == 0 ? LevelKind::Compressed : LevelKind::Singleton,
                             .dimension = dimension,
                             .unique = dimension == rank - 1});
  return format;
}

Format Format::bsr(std::int64_t blockRows, std::int64_t blockColumns, std::int32_t indexBytes) {
  return {{{LevelKind::Dense, 0, LevelPart::Block, blockRows},
           {LevelKind::Compressed, 1, LevelPart::Block, blockColumns},
           {LevelKind::Dense, 0, LevelPart::InBlock, blockRows},
           {LevelKind::Dense, 1, LevelPart::InBlock, blockColumns}},
          indexBytes,
          indexBytes};
}

Format Format::twoOfFour() {
  return {{{LevelKind::Dense, 0},
           {LevelKind::Dense, 1, LevelPart::Block, 4},
           {LevelKind::Structured, 1, LevelPart::InBlock, 4, 2}},
          8,
          1};
}

bool Format::isStructured() const {
  return std::ranges::count(levels, LevelKind::Structured, &Level::kind) > 0;
}

Shape Format::levelSizes(const Shape& shape) const {
  Shape sizes;
  for (const Level& level : levels) {
    if (level.dimension < 0 || static_cast<std::size_t>(level.dimension) >= shape.size())
      fail(ErrorKind::InvalidInput, "the format stores dimension ", level.dimension,
           ", which the shape ", describe(shape), " does not have");
    const std::int64_t size = shape[level.dimension];
    if (level.part == LevelPart::Whole) {
      sizes.push_back(size);
      continue;
    }
    if (level.blockSize <= 0 || size % level.blockSize != 0)
      fail(ErrorKind::InvalidInput, "dimension ", level.dimension, " of the shape ",
           describe(shape), " is not a multiple of the format's block size ", level.blockSize);
    sizes.push_back(level.part == LevelPart::Block ? size / level.blockSize : level.blockSize);
  }
  return sizes;
}

std::int64_t indexLimit(std::int32_t bytes) {
  switch (bytes) {
  case 1: return std::numeric_limits<std::uint8_t>::max();
  case 2: return std::numeric_limits<std::uint16_t>::max();
  case 4: return std::numeric_limits<std::int32_t>::max();
  case 8: return std::numeric_limits<std::int64_t>::max();
  default: fail(ErrorKind::InvalidInput, "an index has 1, 2, 4 or 8 bytes, not ", bytes);
  }
}

}  // namespace spargo
