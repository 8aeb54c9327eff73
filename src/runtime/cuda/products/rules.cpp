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

/// Whether an SpMV runs in several waves of threads, and for longer than a few launches take.
bool isLarge(const Features& features, const Card& card) {
  constexpr std::int64_t kLeastEntriesPerMultiprocessor = 32768;
  return features.entries >= kLeastEntriesPerMultiprocessor * card.multiprocessors;
}

/// Whether gathers go all over the dense operand.
bool isScattered(const Features& features) { return features.locality < 0.25; }

bool slicesMayPay(const Features& features, const Card& card) {
  // One thread a row needs many rows, of like lengths, and none that the others wait long for.
  constexpr std::int64_t kLeastRowsPerMultiprocessor = 512, kLongestRow = 512;
  constexpr double kMostPadding = 1.3;
  return !isScattered(features) &&
         features.rows >= kLeastRowsPerMultiprocessor * card.multiprocessors &&
         features.paddedEntries <= kMostPadding * features.entries &&
         features.longestRow <= kLongestRow;
}

bool strandsMayPay(const Features& features, const Card& card) {
  // A grid's slices store no columns at all. The key by which rows are sorted has room for so many.
  return !(features.lineLength > 0 && slicesMayPay(features, card)) && features.rows < 1 << 29;
}

bool clusteredStrandsMayPay(const Features& features, std::int64_t elementBytes, const Card& card) {
  return strandsMayPay(features, card) && isScattered(features) && isLarge(features, card) &&
         mayClusterRows(features, elementBytes, card);
}

bool panelsMayPay(const Features& features, std::int64_t elementBytes, const Card& card) {
  // X must be too large for the first-level cache, and a panel's entries must lie close enough
  // together to have narrow offsets.
  constexpr std::int64_t kWidestMeanGap = 256;
  return isScattered(features) && features.columns * elementBytes > card.sharedBytes &&
         features.columns < kWidestMeanGap * (features.entries / card.multiprocessors);
}

/// An estimate, since the clock would also count the first loading of code and growth of the pool.
double buildMicroseconds(SpmvForm form, const Features& features, const Card& card) {
  // Launches and waits, and then one multiprocessor's nanoseconds.
  struct Cost {
    double fixed, perEntry, perRow;
  };
  constexpr Cost kPacking{130, 1.7, 10}, kClusteringToo{530, 1.7, 140}, kSorting{150, 8.8, 0};
  const Cost cost = form == SpmvForm::Panels             ? kSorting
                    : form == SpmvForm::ClusteredStrands ? kClusteringToo
                                                         : kPacking;
  return cost.fixed + 1e-3 * (cost.perEntry * features.entries + cost.perRow * features.rows) /
                          card.multiprocessors;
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

std::vector<SpmvForm> spmvFormsFor(const Features& features, std::int64_t elementBytes,
                                   double microseconds, const Card& card) {
  // The features, the general kernel and cuSPARSE come first, and each trial runs twice or thrice.
  constexpr double kMostProducts = 40, kFirstProducts = 5, kTrialProducts = 2, kFirstWaits = 100;
  double left = (kMostProducts - kFirstProducts) * microseconds - kFirstWaits;
  std::vector<SpmvForm> forms;
  const auto propose = [&](SpmvForm form, bool mayPay) {
    const double cost = buildMicroseconds(form, features, card) + kTrialProducts * microseconds;
    if (mayPay && cost <= left) {
      forms.push_back(form);
      left -= cost;
    }
  };
  propose(SpmvForm::Slices, slicesMayPay(features, card));
  propose(SpmvForm::Strands, strandsMayPay(features, card));
  // There may be time for just one of the others. Hubs join all clusters, but suit panels.
  const bool hasHubs = features.paddedEntries > 2 * features.entries;
  propose(SpmvForm::Panels, hasHubs && panelsMayPay(features, elementBytes, card));
  propose(SpmvForm::ClusteredStrands, clusteredStrandsMayPay(features, elementBytes, card));
  propose(SpmvForm::Panels, !hasHubs && panelsMayPay(features, elementBytes, card));
  return forms;
}

int strandLengthFor(const CsrOperand& matrix, const Card& card) {
  constexpr std::int64_t kThreadsPerMultiprocessor = 2048;
  const std::int64_t threads = kThreadsPerMultiprocessor * card.multiprocessors;
  return static_cast<int>(powerOfTwoWithin(matrix.entries / threads, 8, 32));
}

int strandThreadsFor(const Features& features, std::int64_t elementBytes, const Card& card) {
  // Small blocks end more evenly. In a large one, more rows share what the cache has gathered.
  return isScattered(features) && isLarge(features, card) &&
                 features.columns * elementBytes > card.sharedBytes
             ? kMostStrandThreads
             : 128;
}

bool mayClusterRows(const Features& features, std::int64_t rowBytes, const Card& card) {
  // A grid is in order already, and a few rows all run at once.
  constexpr std::int64_t kLeastRowsPerMultiprocessor = 256;
  return features.lineLength == 0 && features.columns * rowBytes > card.sharedBytes &&
         features.rows >= kLeastRowsPerMultiprocessor * card.multiprocessors;
}

int pieceLengthFor(const CsrOperand& matrix, const Card& card) {
  return lengthThatFills(card, matrix, /*teamsPerMultiprocessor=*/128, /*shortest=*/16);
}

int sampledPieceLengthFor(const CsrOperand& matrix, const Card& card) {
  return lengthThatFills(card, matrix, /*teamsPerMultiprocessor=*/384, /*shortest=*/8);
}

bool mayGroupRows(const Features& features, const Card& card) {
  constexpr std::int64_t kLeastRowsPerMultiprocessor = 128;
  constexpr std::int64_t kLongestRow = 2048;
  return !isScattered(features) && features.longestRow <= kLongestRow &&
         features.rows >= kLeastRowsPerMultiprocessor * card.multiprocessors;
}

bool groupsMayPay(const Features& features, std::int64_t groupColumns) {
  constexpr double kLeastReuse = 1.25;
  return features.entries >= kLeastReuse * groupColumns;
}

int columnRangesFor(const Features& features, std::int64_t rowBytes, const Card& card) {
  // Each range costs a row as much as a few gathers.
  constexpr std::int64_t kRangeCost = 4;
  const std::int64_t ranges = ceilDiv(features.columns * rowBytes, usableCache(card));
  const bool mayPay =
      isScattered(features) && ranges * kRangeCost * features.rows <= features.entries;
  return mayPay ? static_cast<int>(ranges) : 1;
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
