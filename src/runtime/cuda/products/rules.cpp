#include "runtime/cuda/products/rules.h"

#include <algorithm>
#include <bit>

namespace spargo::cuda {
namespace {

std::int64_t powerOfTwoWithin(std::int64_t wanted, std::int64_t least, std::int64_t most) {
  return std::bit_ceil(static_cast<std::uint64_t>(std::clamp(wanted, least, most)));
}

/// Each half of the cache keeps its own copy of what its multiprocessors read.
std::int64_t usableCache(const Card& card) { return card.cacheBytes * 2 / 3; }

/// The length of pieces that gives each of so many teams about one.
int lengthThatFills(const Card& card, const CsrOperand& matrix, std::int64_t teamsPerMultiprocessor,
                    int shortest) {
  constexpr int kLongest = 256;
  const std::int64_t teams = teamsPerMultiprocessor * card.multiprocessors;
  return static_cast<int>(powerOfTwoWithin(matrix.entries / teams, shortest, kLongest));
}

}  // namespace

bool hasTunedKernels(const CsrOperand& matrix, ElementType type) {
  // Tuned kernels count a little past the last entry and the last row in 32 bits.
  constexpr std::int64_t kLargest = std::int64_t{2'000'000'000};
  return !matrix.wideIndices && !isInteger(type) && !isComplex(type) &&
         std::max(matrix.entries, matrix.rows) < kLargest;
}

TileSize tileSizeFor(const CsrOperand& matrix, const Card& card) {
  constexpr std::int64_t kTilesPerMultiprocessor = 4;
  const std::int64_t work = matrix.rows + matrix.entries;
  const std::int64_t share = work / (kTilesPerMultiprocessor * card.multiprocessors);
  // Joining a cut row's parts takes as long as a small product, so spare room keeps rows whole.
  const std::int64_t usual =
      powerOfTwoWithin(share, 512, kLargestTile) - TileSize{}.longestUncutRow;
  return {usual, kLargestTile - usual};
}

bool isWorthPlanning(const CsrOperand& matrix, const Card& card) {
  constexpr std::int64_t kLeastEntriesPerMultiprocessor = 8192;
  return matrix.entries >= kLeastEntriesPerMultiprocessor * card.multiprocessors;
}

bool isScattered(const Features& features) { return features.locality < 0.25; }

SpmvForm chooseSpmvForm(const Features& features, std::int64_t elementBytes, const Card& card) {
  // Sorting a panel by column pays if x is too large for the first-level cache, and if the panel's
  // entries lie close enough together to have narrow offsets.
  constexpr std::int64_t kWidestMeanGap = 256;
  const std::int64_t panelEntries = features.entries / card.multiprocessors;
  if (isScattered(features) && features.columns * elementBytes > card.sharedBytes &&
      features.columns < kWidestMeanGap * panelEntries)
    return SpmvForm::Panels;

  // One thread a row needs many rows, of like lengths, and none that the others wait long for.
  constexpr std::int64_t kLeastRowsPerMultiprocessor = 512;
  constexpr double kMostPadding = 1.3;
  constexpr std::int64_t kLongestRow = 512;
  if (features.rows >= kLeastRowsPerMultiprocessor * card.multiprocessors &&
      features.paddedEntries <= kMostPadding * features.entries &&
      features.longestRow <= kLongestRow)
    return SpmvForm::Slices;
  return SpmvForm::Tiles;
}

int pieceLengthFor(const CsrOperand& matrix, const Card& card) {
  return lengthThatFills(card, matrix, /*teamsPerMultiprocessor=*/128, /*shortest=*/16);
}

int sampledPieceLengthFor(const CsrOperand& matrix, const Card& card) {
  return lengthThatFills(card, matrix, /*teamsPerMultiprocessor=*/384, /*shortest=*/8);
}

bool mayGroupRows(const Features& features, const Card& card) {
  constexpr std::int64_t kLeastRowsPerMultiprocessor = 256;
  constexpr std::int64_t kLongestRow = 512;
  constexpr std::int64_t kMostColumns = 1 << 28;
  return !isScattered(features) && features.longestRow <= kLongestRow &&
         features.columns <= kMostColumns &&
         features.rows >= kLeastRowsPerMultiprocessor * card.multiprocessors;
}

bool groupsPay(const Features& features, std::int64_t groupColumns) {
  constexpr double kLeastReuse = 1.4;
  return features.entries >= kLeastReuse * groupColumns;
}

int columnRangesFor(const Features& features, std::int64_t rowBytes, int passCost,
                    const Card& card) {
  const std::int64_t ranges = ceilDiv(features.columns * rowBytes, usableCache(card));
  const bool pays = isScattered(features) && ranges * passCost * features.rows <= features.entries;
  return pays ? static_cast<int>(ranges) : 1;
}

std::int64_t passBytesFor(const Features& features, const Card& card) {
  // Longer rows would push each other out of the first-level cache.
  constexpr std::int64_t kLine = 128, kMostLines = 4;
  const std::int64_t lines =
      isScattered(features) ? usableCache(card) / features.columns / kLine : kMostLines;
  return std::clamp<std::int64_t>(lines, 1, kMostLines) * kLine;
}

bool vendorSamplesFaster(const Features& features, std::int64_t rowBytes) {
  // With shorter rows cuSPARSE idles, and longer ones give groups more to share.
  constexpr std::int64_t kLeastRowBytes = 2048, kShortestRow = 16, kLongestRow = 48;
  return rowBytes >= kLeastRowBytes && !isScattered(features) &&
         features.entries >= kShortestRow * features.rows &&
         features.entries <= kLongestRow * features.rows;
}

ColumnMajorWay chooseColumnMajorWay(const Features& features, std::int64_t width) {
  constexpr std::int64_t kMostSpmvs = 3, kShortRow = 8, kLongestRow = 512, kWidest = 1 << 18;
  if (width <= kMostSpmvs)
    return ColumnMajorWay::SpmvByColumn;
  const bool hasShortRows =
      features.entries <= kShortRow * features.rows && features.longestRow <= kLongestRow;
  return hasShortRows && !isScattered(features) && width <= kWidest ? ColumnMajorWay::ThreadPerRow
                                                                    : ColumnMajorWay::CopyToRows;
}

bool denseCopyPays(const CsrOperand& matrix, std::int64_t width, bool columnMajor) {
  // Below this many multiplications the added launches cost more than the strided loads.
  constexpr std::int64_t kLeastWork = 1 << 21;
  // Up to this width, one load of single elements takes a whole row.
  constexpr std::int64_t kNarrow = 8;
  if (width <= kNarrow && (!columnMajor || matrix.entries < kLeastWork / 2))
    return false;
  return matrix.entries * width >= (columnMajor ? kLeastWork : 16 * kLeastWork) &&
         matrix.entries >= matrix.columns;
}

}  // namespace spargo::cuda
