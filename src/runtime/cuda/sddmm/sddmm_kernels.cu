#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/teams.cuh"
#include "runtime/cuda/sddmm/sddmm_kernels.h"

namespace spargo::cuda {
namespace {

/// A lane's share of the dot products of `kRows` left rows with the team's right rows.
template <typename Sum, int kRows>
struct Dots {
  Sum parts[kRows][kTeamLanes];

  /// The whole dot product of left row r with the lane's own right row. Each exchange halves both
  /// the sums that a lane holds and the lanes that a sum is spread over.
  __device__ Sum finish(int r) {
    Sum* own = parts[r];
#pragma unroll
    for (int half = kTeamLanes / 2; half > 0; half /= 2) {
      const bool keepsUpper = (laneInTeam() & half) != 0;
#pragma unroll
      for (int i = 0; i < kTeamLanes / 2; ++i)
        if (i < half) {
          const Sum lower = own[i], upper = own[i + half];
          own[i] = (keepsUpper ? upper : lower) + valueOfPartner(keepsUpper ? lower : upper, half);
        }
    }
    return own[0];
  }
};

template <typename Reader>
struct Factors {
  using Sum = SumOf<typename Reader::Element>;

  explicit Factors(const SddmmFactors& factors)
      : left(factors.left), right(factors.right), depth(factors.left.columns) {}

  /// The left rows are those of `leftRows` from `firstRow` on. Each lane names one right row, or
  /// none by a negative number.
  template <int kRows, typename Index>
  __device__ Dots<Sum, kRows> multiply(Index firstRow, int leftRows, Index ownColumn) const {
    Index columns[kTeamLanes];
#pragma unroll
    for (int i = 0; i < kTeamLanes; ++i)
      columns[i] = valueOfLane(ownColumn, i, kTeamLanes);
    Dots<Sum, kRows> dots{};
#pragma unroll 1
    for (std::int64_t k = laneInTeam() * Reader::kCount; k < depth;
         k += kTeamLanes * Reader::kCount) {
      Pack<typename Reader::Element, Reader::kCount> lefts[kRows], rights[kTeamLanes];
#pragma unroll
      for (int r = 0; r < kRows; ++r)
        lefts[r] = left.from(k).load(firstRow + r, r < leftRows);
#pragma unroll
      for (int i = 0; i < kTeamLanes; ++i)
        rights[i] = right.from(k).load(columns[i], columns[i] >= 0);
#pragma unroll
      for (int i = 0; i < kTeamLanes; ++i)
#pragma unroll
        for (int r = 0; r < kRows; ++r)
#pragma unroll
          for (int item = 0; item < Reader::kCount; ++item)
            dots.parts[r][i] += widenedProduct(lefts[r].items[item], rights[i].items[item]);
    }
    return dots;
  }

  Reader left, right;
  std::int64_t depth;
};

/// The most blocks whose registers fit on a multiprocessor.
template <typename Reader>
constexpr int kPieceBlocks = std::is_same_v<Reader, VectorReader<float>> ? 4
                             : Reader::kCount > 1                        ? 3
                                                                         : 2;
template <typename T>
constexpr int kGroupBlocks = std::is_same_v<T, double> ? 1 : 2;

template <typename Reader, typename Index>
__global__ __launch_bounds__(kBlockThreads, kPieceBlocks<Reader>) void samplePieceEntries(
    const Index* coordinates, const Piece<Index>* pieces, Factors<Reader> factors,
    Sampler<typename Factors<Reader>::Sum> sampler) {
  awaitEarlierKernels();
  const Piece<Index> piece = pieces[globalThread() / kTeamLanes];
  const Index ownFirst = piece.firstEntry + laneInTeam();
  const auto columnAt = [&](int first) {
    return first + laneInTeam() < piece.length ? loadOnce(coordinates + ownFirst + first) : -1;
  };
  Index next = columnAt(0);
  const int warpLength = __reduce_max_sync(kWholeWarp, piece.length);
#pragma unroll 1
  for (int first = 0; first < warpLength; first += kTeamLanes) {
    const Index column = next;
    next = columnAt(first + kTeamLanes);
    const auto dot =
        factors.template multiply<1>(piece.row, first < piece.length, column).finish(0);
    if (column >= 0)
      sampler.store(ownFirst + first, dot);
  }
}

template <typename T>
__global__ __launch_bounds__(kBlockThreads, kGroupBlocks<T>) void sampleGroupEntries(
    GroupArrays groups, Factors<VectorReader<T>> factors, Sampler<SumOf<T>> sampler) {
  GroupWalk walk(groups, static_cast<int>(globalThread() / kTeamLanes));
  unsigned next = walk.word(0);
  const int length = walk.warpLength();
#pragma unroll 1
  for (int first = 0; first < length; first += kTeamLanes) {
    const unsigned word = next;
    next = walk.word(first + kTeamLanes);
    auto dots = factors.template multiply<kGroupRows>(
        walk.firstRow(), groups.rows - walk.firstRow(), word != 0 ? GroupWalk::columnOf(word) : -1);
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r) {
      const SumOf<T> dot = dots.finish(r);
      const int entry = walk.takeEntry(word, r);
      if (GroupWalk::hasRow(word, r))
        sampler.store(entry, dot);
    }
  }
}

template <typename Sum>
Sampler<Sum> samplerOf(const SddmmOperands& operands, const ProductCall& call) {
  return {Scaling<Sum>(call), operands.scaleByMask, address<const Sum>(operands.mask.values),
          address<Sum>(operands.result)};
}

}  // namespace

void samplePieces(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  const Pieces& pieces, const ProductCall& call) {
  const auto run = [&]<typename Reader, typename Index>() {
    launch(context, samplePieceEntries<Reader, Index>,
           overlapped(context, {pieces.blocks(), kBlockThreads}),
           address<const Index>(operands.mask.coordinates),
           address<const Piece<Index>>(pieces.pieces()), Factors<Reader>(factors),
           samplerOf<typename Factors<Reader>::Sum>(operands, call));
  };
  if (factors.vectorized)
    visitTunedType(operands.a.type,
                   [&]<typename T>() { run.template operator()<VectorReader<T>, int>(); });
  else
    visitTypes(operands.a.type, operands.mask, [&]<typename T, typename Index>() {
      run.template operator()<ElementReader<T>, Index>();
    });
}

void sampleGroups(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  const RowGroups& groups, const ProductCall& call) {
  visitTunedType(operands.a.type, [&]<typename T>() {
    launch(context, sampleGroupEntries<T>, gridOver(groups.count() * kTeamLanes, kBlockThreads),
           GroupArrays(groups, operands.mask), Factors<VectorReader<T>>(factors),
           samplerOf<SumOf<T>>(operands, call));
  });
}

}  // namespace spargo::cuda
