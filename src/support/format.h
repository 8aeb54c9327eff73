// How a sparse tensor is stored: the runtime's form of MLIR's #sparse_tensor.encoding.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace spargo {

using Shape = std::vector<std::int64_t>;

/// "3x4", or "scalar" for rank 0.
std::string describe(const Shape& shape);
/// The product of the sizes. An overflow or a negative size is an error.
std::int64_t elementCount(const Shape& shape);

/// The numbers are part of the C interface.
enum class LevelKind : std::int32_t {
  Dense,
  Compressed,       ///< Children of parent p: positions[p] to positions[p + 1].
  LooseCompressed,  ///< Children of parent p: positions[2p] to positions[2p + 1].
  Singleton,
  Structured,  ///< Each parent has exactly `Level::stored` children.
};

/// The part of a dimension's coordinate that a level holds. The numbers are part of the C
/// interface.
enum class LevelPart : std::int32_t {
  Whole,
  Block,    ///< coordinate floordiv blockSize
  InBlock,  ///< coordinate mod blockSize
};

struct Level {
  LevelKind kind = LevelKind::Dense;
  std::int32_t dimension = 0;
  LevelPart part = LevelPart::Whole;
  std::int64_t blockSize = 1;
  std::int32_t stored = 0;  ///< The n of structured[n, blockSize].
  bool unique = true;
  bool ordered = true;
  /// A singleton level that MLIR shows interleaved with the level before it. The runtime always
  /// keeps one coordinate array a level, and interleaves them for host code that looks.
  bool interleaved = false;

  bool operator==(const Level&) const = default;
};

/// With no levels, the format of a dense tensor: contiguous and row-major.
struct Format {
  std::vector<Level> levels;
  /// In bytes: 1, 2, 4 or 8. Widths 1 and 2 are unsigned; 4 and 8 hold up to their signed maximum.
  std::int32_t positionBytes = 8;
  std::int32_t coordinateBytes = 8;

  static Format dense() { return {}; }
  static Format csr(std::int32_t indexBytes = 4);
  static Format csc(std::int32_t indexBytes = 4);
  static Format dcsr(std::int32_t indexBytes = 4);
  static Format coo(std::int32_t rank = 2, std::int32_t indexBytes = 4);
  /// Rows of blocks, each block row-major.
  static Format bsr(std::int64_t blockRows, std::int64_t blockColumns, std::int32_t indexBytes = 4);
  static Format twoOfFour();

  bool isDense() const { return levels.empty(); }
  bool isStructured() const;
  /// The size of each level. A shape that the format cannot hold is an error.
  Shape levelSizes(const Shape& shape) const;

  bool operator==(const Format&) const = default;
};

/// The largest position or coordinate that `bytes` can hold.
std::int64_t indexLimit(std::int32_t bytes);

}  // namespace spargo
