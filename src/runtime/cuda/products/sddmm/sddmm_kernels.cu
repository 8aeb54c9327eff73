#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/sddmm/dots.cuh"

namespace spargo::cuda {
namespace {

/// The result's values. The mask's value is loaded before the dot product is taken, so that the
/// two wait for memory together.
template <typename Sum>
struct SddmmOutput {
  SddmmOutput(const SddmmOperands& operands, const SddmmPass& pass, const ProductSpec& spec)
      : spec(spec),
        scaleByMask(operands.scaleByMask),
        mask(operands.scaleByMask || spec.readsOutput ? address<const Sum>(operands.mask.values)
                                                      : nullptr),
        earlierSums(address<const Sum>(pass.earlierSums)),
        result(address<Sum>(operands.result)) {}

  template <typename Index>
  __device__ static Sum loadIf(bool exists, const Sum* array, Index entry) {
    return exists && array != nullptr ? array[entry] : Sum{};
  }

  template <typename Index>
  __device__ void store(Index entry, Sum sum, Sum maskValue) const {
    Sum value = maskValue;
    spec.store(value, sum);
    result[entry] = scaleByMask ? value * spec.scaleMask(maskValue) : value;
  }

  TypedSpec<Sum> spec;
  bool scaleByMask;
  const Sum *mask, *earlierSums;
  Sum* result;
};

template <typename Reader, typename Index, typename Budget>
__global__ __launch_bounds__(kBlockThreads, Budget::kBlocksAtOnce) void samplePieceEntries(
    const Index* coordinates, const Piece<Index>* pieces, Factors<Reader> factors,
    SddmmOutput<SumOf<typename Reader::Element>> output, bool isTight) {
  if (!isTight)
    awaitEarlierKernels();
  const Piece<Index> piece = pieces[globalThread() / kTeamLanes];
  Index entry = piece.firstEntry + laneInTeam();
  const Index end = piece.firstEntry + piece.length;
  int warpLeft = __reduce_max_sync(kWholeWarp, piece.length);
  const auto columnAhead = [&](int ahead) {
    return ahead < end - entry ? loadOnce(coordinates + entry + ahead) : -1;
  };
  const auto maskAhead = [&](int ahead) {
    return output.loadIf(ahead < end - entry, output.mask, entry + ahead);
  };
  Index nextColumn = columnAhead(0);
  awaitEarlierKernels();
  if (warpLeft <= 0)
    return;
  auto nextMask = maskAhead(0);
  const Dots<Reader, Budget, 1, Index> dots(factors, piece.row, piece.row);
#pragma unroll 1
  for (; warpLeft > 0; warpLeft -= kTeamLanes, entry += entry < end ? kTeamLanes : 0) {
    const Index column = nextColumn;
    const auto maskValue = nextMask;
    nextColumn = columnAhead(kTeamLanes);
    nextMask = maskAhead(kTeamLanes);
    const auto earlier = output.loadIf(column >= 0, output.earlierSums, entry);
    if (const auto dot = dots.with(column, warpLeft).items[0]; column >= 0)
      output.store(entry, earlier + dot, maskValue);
  }
}

template <typename T, typename Budget>
__global__ __launch_bounds__(kBlockThreads, Budget::kBlocksAtOnce) void sampleGroupEntries(
    GroupArrays groups, Factors<VectorReader<T>> factors, SddmmOutput<SumOf<T>> output) {
  GroupWalk walk(groups, static_cast<int>(globalThread() / kTeamLanes));
  unsigned next = walk.word(0);
  const Dots<VectorReader<T>, Budget, kGroupRows, int> dots(factors, walk.firstRow(),
                                                            groups.rows - 1);
  const int length = walk.warpLength();
#pragma unroll 1
  for (int first = 0; first < length; first += kTeamLanes) {
    const unsigned word = next;
    next = walk.word(first + kTeamLanes);
    const auto entries = walk.takeEntries(word);
    SumOf<T> maskValues[kGroupRows];
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      maskValues[r] = output.loadIf(GroupWalk::hasRow(word, r), output.mask, entries.items[r]);
    auto sums = dots.with(GroupWalk::columnOf(word), length - first);
    if (output.earlierSums != nullptr) {
#pragma unroll
      for (int r = 0; r < kGroupRows; ++r)
        sums.items[r] +=
            output.loadIf(GroupWalk::hasRow(word, r), output.earlierSums, entries.items[r]);
    }
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      if (GroupWalk::hasRow(word, r))
        output.store(entries.items[r], sums.items[r], maskValues[r]);
  }
}

template <typename Reader>
bool isShallow(const SddmmPass& pass) {
  return pass.left.columns > 0 && pass.left.columns <= kTeamLanes * Reader::kCount;
}

/// The one kernel of each type that can scale. It serves all strided factors.
template <typename Reader, typename Index>
auto scalingKernel() {
  return samplePieceEntries<Reader, Index, DotBudget<8, 2, false, true>>;
}

template <typename T>
auto pieceKernel([[maybe_unused]] const SddmmPass& pass) {
  using Reader = VectorReader<T>;
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  auto kernel = samplePieceEntries<Reader, int, DotBudget<8, kIsFloat ? 4 : 3>>;
  if constexpr (kIsFloat)
    kernel =
        isShallow<Reader>(pass) ? samplePieceEntries<Reader, int, DotBudget<4, 5, true>> : kernel;
  return kernel;
}

template <typename T>
auto groupKernel([[maybe_unused]] const SddmmPass& pass) {
  auto kernel = sampleGroupEntries<T, DotBudget<8, std::is_same_v<T, double> ? 1 : 2>>;
  if constexpr (std::is_same_v<T, float>)
    kernel =
        isShallow<VectorReader<T>>(pass) ? sampleGroupEntries<T, DotBudget<8, 3, true>> : kernel;
  return kernel;
}

}  // namespace

void samplePieces(Context& context, const SddmmOperands& operands, const SddmmPass& pass,
                  const Pieces& pieces, const ProductSpec& spec) {
  const auto run = [&]<typename Reader, typename Index>(auto kernel) {
    launch(context, kernel, overlapped(context, {pieces.blocks(), kBlockThreads}),
           address<const Index>(operands.mask.coordinates),
           address<const Piece<Index>>(pieces.pieces()), Factors<Reader>(pass, spec),
           SddmmOutput<SumOf<typename Reader::Element>>(operands, pass, spec), pieces.isTight());
  };
  if (pass.vectorized)
    visitTunedType(operands.a.type, [&]<typename T>() {
      run.template operator()<VectorReader<T>, int>(spec.scaleA || spec.scaleB
                                                        ? scalingKernel<VectorReader<T>, int>()
                                                        : pieceKernel<T>(pass));
    });
  else
    visitTypes(operands.a.type, operands.mask, [&]<typename T, typename Index>() {
      run.template operator()<ElementReader<T>, Index>(scalingKernel<ElementReader<T>, Index>());
    });
}

void sampleGroups(Context& context, const SddmmOperands& operands, const SddmmPass& pass,
                  const RowGroups& groups, const ProductSpec& spec) {
  visitTunedType(operands.a.type, [&]<typename T>() {
    launch(context, groupKernel<T>(pass), gridOver(groups.count() * kTeamLanes, kBlockThreads),
           GroupArrays(groups, operands.mask), Factors<VectorReader<T>>(pass, spec),
           SddmmOutput<SumOf<T>>(operands, pass, spec));
  });
}

}  // namespace spargo::cuda
