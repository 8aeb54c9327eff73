// What a team of lanes does in SpMM and SDDMM alike: it reads dense rows, and walks a row group.
#pragma once

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/row_groups.h"

namespace spargo::cuda {

inline constexpr int kBlockThreads = kTeamsPerBlock * kTeamLanes;

__device__ inline int laneInTeam() { return threadIdx.x % kTeamLanes; }
__device__ inline unsigned lanesOfTeam() {
  return ((1U << kTeamLanes) - 1) << (threadIdx.x % kWarpSize - laneInTeam());
}

/// Reads a dense operand that isVectorized, 16 bytes a lane.
template <typename T>
class VectorReader {
public:
  using Element = T;
  static constexpr int kCount = kVectorBytes / sizeof(T);

  VectorReader() = default;
  explicit VectorReader(const DenseView& view)
      : values_(address<const char>(view.values)),
        rowBytes_(static_cast<unsigned>(view.rowStride * sizeof(T))) {}

  __device__ VectorReader from(std::int64_t column) const {
    VectorReader moved = *this;
    moved.values_ += column * sizeof(T);
    // Keeps the sum in a register, which makes a row's address one instruction.
    asm("" : "+l"(moved.values_));
    return moved;
  }

  __device__ Pack<T, kCount> load(int row) const {
    return sameBits<Pack<T, kCount>>(__ldg(at(row)));
  }

  __device__ Pack<T, kCount> loadInOrder(int row) const {
    // Clang, which the linter parses this with, has no __ldca.
#ifdef __NVCC__
    return sameBits<Pack<T, kCount>>(__ldca(at(row)));
#else
    return load(row);
#endif
  }

  /// The lane's vector in this slab or a later one. Zeros unless it is `wanted`.
  __device__ Pack<T, kCount> loadIf(bool wanted, int row, int slab = 0) const {
    return sameBits<Pack<T, kCount>>(wanted ? __ldg(at(row) + slab * kTeamLanes) : uint4{});
  }

private:
  __device__ const uint4* at(unsigned row) const {
    return reinterpret_cast<const uint4*>(values_ + std::uint64_t{rowBytes_} * row);
  }

  const char* values_;
  unsigned rowBytes_;
};

/// Reads a dense operand of any strides and alignment, one element a lane.
template <typename T>
class ElementReader {
public:
  using Element = T;
  static constexpr int kCount = 1;

  ElementReader() = default;
  explicit ElementReader(const DenseView& view)
      : values_(address<const T>(view.values)),
        rowStride_(view.rowStride),
        columnStride_(view.columnStride) {}

  __device__ ElementReader from(std::int64_t column) const {
    ElementReader moved = *this;
    moved.values_ += column * columnStride_;
    asm("" : "+l"(moved.values_));
    return moved;
  }

  __device__ Pack<T, 1> load(std::int64_t row) const {
    return {loadShared(values_ + row * rowStride_)};
  }

  /// Reads row 0 in place of one that is not wanted, as a branch would cost more.
  __device__ Pack<T, 1> loadIf(bool wanted, std::int64_t row) const {
    const Pack<T, 1> loaded = load(wanted ? row : 0);
    return {wanted ? loaded.items[0] : T{}};
  }

private:
  const T* values_;
  std::int64_t rowStride_, columnStride_;
};

struct GroupArrays {
  GroupArrays(const RowGroups& groups, const CsrOperand& matrix)
      : count(static_cast<int>(groups.count())),
        rows(static_cast<int>(matrix.rows)),
        groups(address<const RowGroup>(groups.groups())),
        words(address<const unsigned>(groups.words())),
        positions(address<const int>(matrix.positions)) {}

  int count, rows;
  const RowGroup* groups;
  const unsigned* words;
  const int* positions;
};

/// Walks a group's columns, one for each lane of the team at a step. The whole warp takes part.
class GroupWalk {
public:
  __device__ GroupWalk(const GroupArrays& in, int index)
      : group_(index < in.count ? loadShared(in.groups + index) : RowGroup{in.rows}),
        words_(in.words + group_.firstWord + laneInTeam()) {
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      entries_[r] = in.positions[min(group_.firstRow + r, in.rows)];
  }

  __device__ int firstRow() const { return group_.firstRow; }
  /// The most columns of any group in the warp.
  __device__ int warpLength() const { return __reduce_max_sync(kWholeWarp, group_.words); }

  /// The lane's word of the step that starts at `first`; zero past the group's end.
  __device__ unsigned word(int first) const {
    return first + laneInTeam() < group_.words ? loadOnce(words_ + first) : 0;
  }
  __device__ static int columnOf(unsigned word) { return word % (1U << kGroupColumnBits); }
  __device__ static bool hasRow(unsigned word, int r) {
    return (word & 1U << (kGroupColumnBits + r)) != 0;
  }

  /// Where each row keeps its entry in the lane's column, if it has one. Call it once at each step.
  __device__ Pack<int, kGroupRows> takeEntries(unsigned word) {
    // One sum over the lanes counts for all four rows, a byte each.
    static_assert(kGroupRows == 4);
    const unsigned own = (word >> kGroupColumnBits) * 0x00204081U & 0x01010101U;
    unsigned upToOwn = own;
#pragma unroll
    for (int distance = 1; distance < kTeamLanes; distance *= 2)
      if (const unsigned below = __shfl_up_sync(kWholeWarp, upToOwn, distance, kTeamLanes);
          laneInTeam() >= distance)
        upToOwn += below;
    const unsigned all = valueOfLane(upToOwn, kTeamLanes - 1, kTeamLanes);
    Pack<int, kGroupRows> taken;
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r) {
      taken.items[r] = static_cast<int>(__dp4a(upToOwn - own, 1U << 8 * r, entries_[r]));
      entries_[r] = __dp4a(all, 1U << 8 * r, entries_[r]);
    }
    return taken;
  }

private:
  RowGroup group_;
  const unsigned* words_;
  unsigned entries_[kGroupRows];
};

}  // namespace spargo::cuda
