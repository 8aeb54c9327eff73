// A slab of dense columns as one lane sees it.
#pragma once

#include <algorithm>
#include <bit>

#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/teams.cuh"

namespace spargo::cuda {

/// The dense output, and how sums enter it.
template <typename Sum>
struct SpmmOutput {
  SpmmOutput(Context& context, const DenseView& c, const ProductSpec& spec)
      : values(address<Sum>(c.values)),
        columns(c.columns),
        rowStride(c.rowStride),
        columnStride(c.columnStride),
        vectorized(c.isVectorized()),
        isPlain(vectorized && !spec.readsOutput && !spec.hasEpilogue()),
        spec(typedSpec<Sum>(context, spec)) {}

  /// Stores a vector of sums in each of a few consecutive lines of a row.
  template <int kLines, int kCount>
  __device__ void storeLines(int row, int column, const Pack<Sum, kCount> (&sums)[kLines]) const {
    constexpr int kLineColumns = kTeamLanes * kCount;
    if (!isPlain) {
#pragma unroll
      for (int line = 0; line < kLines; ++line)
        store(row, column + line * kLineColumns, sums[line]);
      return;
    }
    // On a short row, the tests of the general way would take as long as the sums.
    auto* to = reinterpret_cast<Pack<Sum, kCount>*>(values + row * rowStride + column);
#pragma unroll
    for (int line = 0; line < kLines; ++line) {
      Pack<Sum, kCount> vector;
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        vector.items[i] = spec.alpha * sums[line].items[i];
      if (column + line * kLineColumns < static_cast<int>(columns))
        storeOnce(to + line * kTeamLanes, vector);
    }
  }

  /// Stores the sums of consecutive columns. In a vectorized output they may reach into padding.
  template <int kCount>
  __device__ void store(std::int64_t row, std::int64_t column,
                        const Pack<Sum, kCount>& sums) const {
    constexpr int kPerVector = kVectorBytes / sizeof(Sum);
    Sum* to = values + row * rowStride + column * columnStride;
    if constexpr (kCount >= kPerVector) {
      if (vectorized) {
#pragma unroll
        for (int first = 0; first < kCount; first += kPerVector)
          if (column + first < columns)
            storeVector(reinterpret_cast<Pack<Sum, kPerVector>*>(to + first), sums.items + first,
                        row, column + first);
        return;
      }
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      if (column + i < columns)
        spec.finish(to[i * columnStride], sums.items[i], row, column + i);
  }

  template <int kCount>
  __device__ void storeVector(Pack<Sum, kCount>* to, const Sum* sums, std::int64_t row,
                              std::int64_t column) const {
    Pack<Sum, kCount> vector = spec.readsOutput ? loadOnce(to) : Pack<Sum, kCount>{};
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      spec.store(vector.items[i], sums[i]);
    if (spec.hasEpilogue)
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        vector.items[i] = spec.epilogue(vector.items[i], row, min(column + i, columns - 1));
    storeOnce(to, vector);
  }

  Sum* values;
  std::int64_t columns, rowStride, columnStride;
  bool vectorized;
  bool isPlain;  ///< Vectorized, not read, and without an epilogue.
  TypedSpec<Sum> spec;
};

/// A lane has `kLoads` packs of each row, and the team's lanes lie side by side in each. With
/// `kOneAddress` the packs are found from the first, which spares registers and costs a test.
template <typename Reader, int kLoads, bool kOneAddress = false>
class Slab {
public:
  using T = typename Reader::Element;
  using Sum = SumOf<T>;
  static constexpr int kLoadColumns = kTeamLanes * Reader::kCount;
  static constexpr int kColumns = kLoads * kLoadColumns;

  using Row = Pack<Pack<T, Reader::kCount>, kLoads>;

  struct Sums {
    Pack<Sum, Reader::kCount> packs[kLoads];

    __device__ void add(Sum factor, const Row& row) {
      forEach([&](Sum& sum, int load, int i) {
        sum += factor * numericCast<Sum>(row.items[load].items[i]);
      });
    }
    __device__ void add(const Sums& other) {
      forEach([&](Sum& sum, int load, int i) { sum += other.packs[load].items[i]; });
    }
    template <typename Body>
    __device__ void forEach(Body body) {
#pragma unroll
      for (int load = 0; load < kLoads; ++load)
#pragma unroll
        for (int i = 0; i < Reader::kCount; ++i)
          body(packs[load].items[i], load, i);
    }
  };

  /// `lane` is the place along the row that this lane reads. Past the row's end it reads the start,
  /// and stores nothing.
  __device__ Slab(const Reader& b, std::int64_t slab, std::int64_t columns, int lane = laneInTeam())
      : first_(slab * kColumns + laneInTeam() * Reader::kCount) {
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      const std::int64_t column = slab * kColumns + load * kLoadColumns + lane * Reader::kCount;
      readers_[load] = b.from(column < columns ? column : 0);
      inRow_[load] = column < columns;
    }
  }

  __device__ Row load(int row) const {
    Row loaded;
#pragma unroll
    for (int load = 0; load < kLoads; ++load)
      loaded.items[load] = readers_[load].load(row);
    return loaded;
  }

  /// Zeros unless the row is `wanted`.
  template <typename Index>
  __device__ Row loadIf(bool wanted, Index row) const {
    Row loaded;
#pragma unroll
    for (int load = 0; load < kLoads; ++load)
      if constexpr (kOneAddress)
        loaded.items[load] = readers_[0].loadIf(wanted && (load == 0 || inRow_[load]), row, load);
      else
        loaded.items[load] = readers_[load].loadIf(wanted, row);
    return loaded;
  }

  __device__ void storeByLoads(const SpmmOutput<Sum>& c, std::int64_t row, const Sums& sums) const {
#pragma unroll
    for (int load = 0; load < kLoads; ++load)
      c.store(row, first_ + load * kLoadColumns, sums.packs[load]);
  }

  /// The same in fewer instructions, if the reader takes vectors. The whole team takes part.
  __device__ void store(const SpmmOutput<Sum>& c, std::int64_t row, const Sums& sums) const {
    if constexpr (Reader::kCount == 1)
      storeByLoads(c, row, sums);
    else if constexpr (std::is_same_v<T, Sum>)
      c.storeLines(row, first_, sums.packs);
    else
      storeWidened(c, row, sums);
  }

private:
  /// The sums of a load of narrow factors are two vectors a lane. The team's halves swap one, so
  /// that each store fills a line rather than half of each sector of two.
  __device__ void storeWidened(const SpmmOutput<Sum>& c, int row, const Sums& sums) const {
    constexpr int kCount = Reader::kCount / 2;
    const bool isUpper = laneInTeam() >= kTeamLanes / 2;
    Pack<Sum, kCount> lines[2 * kLoads];
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Sum low = sums.packs[load].items[i], high = sums.packs[load].items[kCount + i];
        const Sum other = __shfl_xor_sync(lanesOfTeam(), isUpper ? low : high, kTeamLanes / 2);
        lines[2 * load].items[i] = isUpper ? other : low;
        lines[2 * load + 1].items[i] = isUpper ? high : other;
      }
    }
    c.storeLines(row, first_ - (isUpper ? kLoadColumns / 2 - kCount : 0), lines);
  }

  std::int64_t first_;
  Reader readers_[kLoads];
  bool inRow_[kLoads];
};

/// Which rows and which slab a block takes. Slabs that run together read the matrix once, and whole
/// dense rows. One slab after another keeps the operand of a scattered gather small.
class SlabOrder {
public:
  SlabOrder(std::int64_t slabs, bool slabBySlab) {
    constexpr int kMostTogetherBits = 2;
    constexpr std::int64_t kTallestGrid = 65535;
    if (!slabBySlab)
      togetherBits_ = std::min(std::countr_zero<std::uint64_t>(slabs), kMostTogetherBits);
    while (ceilDiv(slabs, 1 << togetherBits_) > kTallestGrid)
      ++togetherBits_;
    passes_ = static_cast<unsigned>(ceilDiv(slabs, 1 << togetherBits_));
  }

  Grid grid(std::int64_t rowBlocks, int threads) const {
    return {.blocks = rowBlocks << togetherBits_, .threads = threads, .blocksY = passes_};
  }
  /// May count some past the last column.
  __host__ __device__ unsigned slabs() const { return passes_ << togetherBits_; }
  __device__ unsigned rowBlock() const { return blockIdx.x >> togetherBits_; }
  __device__ unsigned slab() const {
    return blockIdx.y << togetherBits_ | (blockIdx.x & ((1U << togetherBits_) - 1));
  }

private:
  int togetherBits_ = 0;
  unsigned passes_;
};

}  // namespace spargo::cuda
