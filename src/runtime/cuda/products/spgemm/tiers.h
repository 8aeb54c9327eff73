// Which rows go to a thread, a warp or a block. Each tier takes what it can and queues the rest
// for the next. This header needs no CUDA, so tests can put a row on each side of every limit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spargo::cuda::spgemm {

/// A thread merges up to this many rows of the second factor, with this many products in all.
inline constexpr int kTinyRowWays = 8;
inline constexpr int kTinyRowProducts = 56;
/// If the second factor has more entries than this, threads take rows only where the next row's
/// first or last entry mostly lies within reach. Scattered merges push each other out of the
/// caches.
inline constexpr std::int64_t kCachedEntries = 1 << 20;
inline constexpr int kTinyRowReach = 64;

/// Warps take rows in bundles where a row is expected to have up to this many products.
inline constexpr int kBundledRowProducts = 768;
inline constexpr int kBundleWarps = 2;
/// A row that is too long for a bundle goes to a small block, if that can take it.
inline constexpr int kSmallBlockThreads = 128;
/// The products whose entries are counted in one hash table: those of a bundle of several rows, of
/// one row, and of a small block's row.
inline constexpr int kCountedSlotsPerThread = 32;
inline constexpr int kBundleProducts = 384;
inline constexpr int kLoneRowProducts = 3 * kCountedSlotsPerThread * 32 / 4;
inline constexpr int kSmallBlockProducts = 3 * kCountedSlotsPerThread * kSmallBlockThreads / 4;
/// The entries that are sorted at once: those of a bundle, and of a small block's row.
inline constexpr int kSortedEntriesPerThread = 8;
inline constexpr int kBundleEntries = kSortedEntriesPerThread * 32;
inline constexpr int kSmallBlockEntries = kSortedEntriesPerThread * kSmallBlockThreads;

/// With fewer rows, warps finish them all in a few waves. A launch for tiny rows would cost more
/// than it saves, and one warp's time on a long row would show.
inline constexpr std::int64_t kManyRows = 1 << 15;

/// A warp takes rows of up to so many entries in the first factor and so many products.
inline constexpr int kWarpFactorEntries = 256;
inline constexpr int kWarpProductsAmongFewRows = 2048;
inline constexpr int kWarpProductsAmongManyRows = 8192;
/// It sorts this many products in its registers.
inline constexpr int kSortedProducts = 64;

/// Rows with more products than this, times a warp's, are started before other heavy rows.
inline constexpr int kHeaviestFactor = 8;

inline constexpr int kWarpsPerBlock = 4;
inline constexpr int kBlockThreads = 256;

/// The 32-bit words in which a team gathers a row's columns: as a bitmap, or as a hash table with
/// half as many slots.
inline constexpr int kWarpSetWords = 1024;
inline constexpr int kBlockSetWords = 8192;

/// The shared memory in which a team sums a row's values and finds their places.
inline constexpr int kWarpSumBytes = 6 << 10;
inline constexpr int kBlockSumBytes = 48 << 10;

/// The most entries that a team sums at once. Longer rows are cut into segments.
constexpr int segmentEntries(int sumBytes, std::size_t valueBytes, std::size_t indexBytes) {
  return static_cast<int>(sumBytes / (valueBytes + indexBytes)) / 32 * 32;
}

}  // namespace spargo::cuda::spgemm
