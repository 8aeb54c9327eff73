// The dot products of a few left rows with the right rows that a team's lanes name.
#pragma once

#include "runtime/cuda/products/sddmm/sddmm_kernels.h"
#include "runtime/cuda/products/teams.cuh"

namespace spargo::cuda {

template <typename Reader>
struct Factors {
  Factors(const SddmmPass& pass, const ProductSpec& spec)
      : left(pass.left),
        right(pass.right),
        depth(pass.left.columns),
        leftScale(spec.scaleA),
        rightScale(spec.scaleB) {}

  Reader left, right;
  std::int64_t depth;
  TypedScale<SumOf<typename Reader::Element>> leftScale, rightScale;
};

/// How a kernel spends its registers.
template <int kColumns, int kBlocks, bool kShallow = false, bool kScaling = false>
struct DotBudget {
  static_assert(!(kShallow && kScaling));
  static constexpr bool kScales = kScaling;
  static constexpr int kColumnsInFlight = kColumns, kBlocksAtOnce = kBlocks;
  /// One load of the team takes the whole depth, so the left rows can stay in registers.
  static constexpr bool kIsShallow = kShallow;
};

template <typename Reader, typename Budget, int kRows, typename Index>
class Dots {
  using T = typename Reader::Element;
  using Sum = SumOf<T>;
  using Part = Pack<T, Reader::kCount>;
  using Depth = std::conditional_t<(Reader::kCount > 1), int, std::int64_t>;
  static constexpr int kColumns = Budget::kColumnsInFlight;

public:
  /// Left rows outside 0 to `lastRow` give sums that mean nothing.
  __device__ Dots(const Factors<Reader>& factors, Index firstRow, Index lastRow)
      : factors_(factors) {
#pragma unroll
    for (int r = 0; r < kRows; ++r)
      rows_[r] = max(min(firstRow + r, lastRow), Index{0});
    if constexpr (Budget::kIsShallow) {
      const Reader left = factors.left.from(firstK() < factors.depth ? firstK() : 0);
#pragma unroll
      for (int r = 0; r < kRows; ++r)
        kept_[r] = left.loadInOrder(rows_[r]);
    }
  }

  /// The left rows' dot products with the lane's own right row. A single left row may be given
  /// none, by a negative number. Only the first `named` lanes of any team need a result. The whole
  /// warp takes part.
  __device__ Pack<Sum, kRows> with(Index ownColumn, int named) const {
    Pack<Sum, kRows> dots = sumColumns(ownColumn, 0);
    if constexpr (kColumns < kTeamLanes) {
      static_assert(2 * kColumns == kTeamLanes);
      const auto upper = named > kColumns ? sumColumns(ownColumn, kColumns) : Pack<Sum, kRows>{};
#pragma unroll
      for (int r = 0; r < kRows; ++r)
        dots.items[r] = exchange(dots.items[r], upper.items[r], kColumns);
    }
    return dots;
  }

private:
  __device__ static int firstK() { return laneInTeam() * Reader::kCount; }

  /// Halves both the sums that a lane holds and the lanes that a sum is spread over.
  __device__ static Sum exchange(Sum lower, Sum upper, int distance) {
    const bool keepsUpper = (laneInTeam() & distance) != 0;
    return (keepsUpper ? upper : lower) + valueOfPartner(keepsUpper ? lower : upper, distance);
  }

  __device__ void loadLeft(Part (&parts)[kRows], std::int64_t k) const {
    const Reader left = factors_.left.from(k);
#pragma unroll
    for (int r = 0; r < kRows; ++r)
      parts[r] = left.load(rows_[r]);
  }

  __device__ void addProducts(Sum (&sums)[kRows][kColumns], const Part (&lefts)[kRows],
                              const Index (&columns)[kColumns], std::int64_t k) const {
    const Reader right = factors_.right.from(k);
    Part rights[kColumns];
    // A group has few places without a column, and a test for them would cost more than their
    // loads.
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
      rights[i] = kRows > 1 ? right.load(columns[i]) : right.loadIf(columns[i] >= 0, columns[i]);
    if (Budget::kScales)
      applyScale(factors_.rightScale, rights);
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
#pragma unroll
      for (int r = 0; r < kRows; ++r)
#pragma unroll
        for (int item = 0; item < Reader::kCount; ++item)
          sums[r][i] += widenedProduct(lefts[r].items[item], rights[i].items[item]);
  }

  /// For the columns of the lanes from `firstLane` on. Leaves each run of kColumns lanes with its
  /// share of their sums, one column a lane.
  __device__ Pack<Sum, kRows> sumColumns(Index ownColumn, int firstLane) const {
    Index columns[kColumns];
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
      columns[i] = valueOfLane(ownColumn, firstLane + i, kTeamLanes);
    Sum sums[kRows][kColumns] = {};
    if constexpr (Budget::kIsShallow) {
      if (firstK() < factors_.depth)
        addProducts(sums, kept_, columns, firstK());
    } else {
#pragma unroll 1
      for (Depth k = firstK(); k < static_cast<Depth>(factors_.depth);
           k += kTeamLanes * Reader::kCount) {
        Part lefts[kRows];
        loadLeft(lefts, k);
        if (Budget::kScales)
          for (Part& part : lefts)
            part = scaledPack(factors_.leftScale, part);
        addProducts(sums, lefts, columns, k);
      }
    }

    Pack<Sum, kRows> shares;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int half = kColumns / 2; half > 0; half /= 2)
#pragma unroll
        for (int i = 0; i < kColumns / 2; ++i)
          if (i < half)
            sums[r][i] = exchange(sums[r][i], sums[r][i + half], half);
      shares.items[r] = sums[r][0];
    }
    return shares;
  }

  const Factors<Reader>& factors_;
  Index rows_[kRows];
  Part kept_[kRows];
};

}  // namespace spargo::cuda
