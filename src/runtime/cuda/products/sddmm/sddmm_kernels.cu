#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/sddmm/dots.cuh"

namespace spargo::cuda {
namespace {

template <typename Reader, typename Index, typename Budget>
__global__ __launch_bounds__(kBlockThreads, Budget::kBlocksAtOnce) void samplePieceEntries(
    const Index* coordinates, const Piece<Index>* pieces, Factors<Reader> factors,
    Sampler<SumOf<typename Reader::Element>> sampler) {
  awaitEarlierKernels();
  const Piece<Index> piece = pieces[globalThread() / kTeamLanes];
  const int warpLength = __reduce_max_sync(kWholeWarp, piece.length);
  if (warpLength <= 0)
    return;
  const Index ownFirst = piece.firstEntry + laneInTeam();
  const auto columnAt = [&](int first) {
    return first + laneInTeam() < piece.length ? loadOnce(coordinates + ownFirst + first) : -1;
  };
  Index next = columnAt(0);
  const Dots<Reader, Budget, 1, Index> dots(factors, piece.row, piece.row);
#pragma unroll 1
  for (int first = 0; first < warpLength; first += kTeamLanes) {
    const Index column = next;
    next = columnAt(first + kTeamLanes);
    if (const auto dot = dots.with(column, warpLength - first).items[0]; column >= 0)
      sampler.store(ownFirst + first, dot);
  }
}

template <typename T, typename Budget>
__global__ __launch_bounds__(kBlockThreads, Budget::kBlocksAtOnce) void sampleGroupEntries(
    GroupArrays groups, Factors<VectorReader<T>> factors, Sampler<SumOf<T>> sampler) {
  GroupWalk walk(groups, static_cast<int>(globalThread() / kTeamLanes));
  unsigned next = walk.word(0);
  const Dots<VectorReader<T>, Budget, kGroupRows, int> dots(factors, walk.firstRow(),
                                                            groups.rows - 1);
  const int length = walk.warpLength();
#pragma unroll 1
  for (int first = 0; first < length; first += kTeamLanes) {
    const unsigned word = next;
    next = walk.word(first + kTeamLanes);
    const auto sums = dots.with(GroupWalk::columnOf(word), length - first);
    const auto entries = walk.takeEntries(word);
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      if (GroupWalk::hasRow(word, r))
        sampler.store(entries.items[r], sums.items[r]);
  }
}

template <typename Reader>
bool isShallow(const SddmmFactors& factors) {
  return factors.left.columns > 0 && factors.left.columns <= kTeamLanes * Reader::kCount;
}

template <typename Reader, typename Index>
auto pieceKernel([[maybe_unused]] const SddmmFactors& factors) {
  constexpr bool kIsFloat = std::is_same_v<Reader, VectorReader<float>>;
  constexpr int kBlocks = kIsFloat ? 4 : Reader::kCount > 1 ? 3 : 2;
  auto kernel = samplePieceEntries<Reader, Index, DotBudget<8, kBlocks>>;
  if constexpr (kIsFloat)
    kernel = isShallow<Reader>(factors) ? samplePieceEntries<Reader, Index, DotBudget<4, 6, true>>
                                        : kernel;
  return kernel;
}

template <typename T>
auto groupKernel([[maybe_unused]] const SddmmFactors& factors) {
  auto kernel = sampleGroupEntries<T, DotBudget<8, std::is_same_v<T, double> ? 1 : 2>>;
  if constexpr (std::is_same_v<T, float>)
    kernel =
        isShallow<VectorReader<T>>(factors) ? sampleGroupEntries<T, DotBudget<8, 3, true>> : kernel;
  return kernel;
}

template <typename Sum>
Sampler<Sum> samplerOf(const SddmmOperands& operands, const ProductSpec& spec) {
  return {TypedSpec<Sum>(spec), operands.scaleByMask, address<const Sum>(operands.mask.values),
          address<Sum>(operands.result)};
}

}  // namespace

void samplePieces(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  const Pieces& pieces, const ProductSpec& spec) {
  const auto run = [&]<typename Reader, typename Index>() {
    launch(context, pieceKernel<Reader, Index>(factors),
           overlapped(context, {pieces.blocks(), kBlockThreads}),
           address<const Index>(operands.mask.coordinates),
           address<const Piece<Index>>(pieces.pieces()), Factors<Reader>(factors, spec),
           samplerOf<SumOf<typename Reader::Element>>(operands, spec));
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
                  const RowGroups& groups, const ProductSpec& spec) {
  visitTunedType(operands.a.type, [&]<typename T>() {
    launch(context, groupKernel<T>(factors), gridOver(groups.count() * kTeamLanes, kBlockThreads),
           GroupArrays(groups, operands.mask), Factors<VectorReader<T>>(factors, spec),
           samplerOf<SumOf<T>>(operands, spec));
  });
}

}  // namespace spargo::cuda
