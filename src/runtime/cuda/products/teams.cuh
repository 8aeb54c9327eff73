// What a team of lanes does in SpMM and SDDMM alike: it reads dense rows, and walks a row group.
#pragma once

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/row_groups.h"

namespace spargo::cuda {

inline constexpr int kBlockThreads = kTeamsPerBlock * kTeamLanes;

__device__ inline int laneInTeam() { return threadIdx.x % kTeamLanes; }

template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < kVectorBytes ? sizeof(T) * kCount : kVectorBytes) Pack {
  T items[kCount];
};

/// Reads a dense operand that isVectorized, 16 bytes a lane.
template <typename T>
class VectorReader {
public:
  using Element = T;
  static constexpr int kCount = kVectorBytes / sizeof(T);

  explicit VectorReader(const DenseView& view)
      : values_(address<const char>(view.values)),
        rowBytes_(static_cast<unsigned>(view.rowStride * sizeof(T))) {}

  __device__ VectorReader from(std::int64_t column) const {
    VectorReader moved = *this;
    moved.values_ += column * sizeof(T);
    return moved;
  }

  /// Zeros unless the row is `wanted`.
  __device__ Pack<T, kCount> load(int row, bool wanted) const {
    const auto* at = reinterpret_cast<const uint4*>(values_ + std::uint64_t{rowBytes_} *
                                                                  static_cast<unsigned>(row));
    return sameBits<Pack<T, kCount>>(wanted ? __ldg(at) : uint4{});
  }

private:
  const char* values_;
  unsigned rowBytes_;
};

/// Reads a dense operand of any strides and alignment, one element a lane.
template <typename T>
class ElementReader {
public:
  using Element = T;
  static constexpr int kCount = 1;

  explicit ElementReader(const DenseView& view)
      : values_(address<const T>(view.values)),
        rowStride_(view.rowStride),
        columnStride_(view.columnStride) {}

  __device__ ElementReader from(std::int64_t column) const {
    ElementReader moved = *this;
    moved.values_ += column * columnStride_;
    return moved;
  }

  __device__ Pack<T, 1> load(std::int64_t row, bool wanted) const {
    return {wanted ? loadShared(values_ + row * rowStride_) : T{}};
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
      : group_(index < in.count ? loadShared(in.groups + index) : RowGroup{in.rows, 0, 0}),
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

  /// Where row r keeps its entry in the lane's column, if it has one. Call it once for each row at
  /// each step, in order.
  __device__ int takeEntry(unsigned word, int r) {
    const int teamStart = threadIdx.x % kWarpSize - laneInTeam();
    const unsigned present = __ballot_sync(kWholeWarp, hasRow(word, r));
    const int entry = entries_[r] + __popc(present & ((1U << laneInTeam()) - 1) << teamStart);
    entries_[r] += __popc(present & ((1U << kTeamLanes) - 1) << teamStart);
    return entry;
  }

private:
  RowGroup group_;
  const unsigned* words_;
  int entries_[kGroupRows];
};

}  // namespace spargo::cuda
