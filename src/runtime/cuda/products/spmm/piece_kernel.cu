#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/spmm/slab.cuh"
#include "runtime/cuda/products/spmm/spmm_kernels.h"

namespace spargo::cuda {
namespace {

constexpr int kTeamsPerWarp = kWarpSize / kTeamLanes;

/// For rows that several blocks share: a part for each block and slab, and a counter for each row.
struct Sharing {
  const RowBlocks* rowBlocks;
  void* parts;
  unsigned* arrivals;
};

/// Each lane loads one entry of a step, and the team then gathers `kBatch` dense rows at a time.
/// Narrow rows are gathered `kAbreast` at once, each by its share of the lanes.
template <typename Budget, typename Slab, typename T, typename Index>
__device__ typename Slab::Sums sumPiece(const CsrArrays<T, Index>& a, const Piece<Index>& piece,
                                        const Slab& slab, const TypedSpec<SumOf<T>>& spec) {
  constexpr int kBatch = Budget::kRowsInFlight, kAbreast = Budget::kRowsAbreast;
  const Index* coordinates = a.coordinates + piece.firstEntry + laneInTeam();
  const T* values = a.values + piece.firstEntry + laneInTeam();
  Index nextColumn;
  T nextValue;
  const auto fetch = [&](int first) {
    const bool exists = first + laneInTeam() < piece.length;
    nextColumn = exists ? loadOnce(coordinates + first) : 0;
    nextValue = exists ? loadOnce(values + first) : T{};
  };
  fetch(0);
  typename Slab::Sums sums{};
  const int ownTurn = laneInTeam() / (kTeamLanes / kAbreast);
  const int warpLength = __reduce_max_sync(kWholeWarp, piece.length);
#pragma unroll 1
  for (int first = 0; first < warpLength; first += kTeamLanes) {
    const Index column = nextColumn;
    const auto value = numericCast<SumOf<T>>(spec.scaleA(nextValue));
    fetch(first + kTeamLanes);
    // Unrolled, this would take registers from the loads in flight.
#pragma unroll 1
    for (int batch = 0; batch < kTeamLanes && first + batch < warpLength;
         batch += kBatch * kAbreast) {
      typename Slab::Row rows[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int lane = batch + i * kAbreast + ownTurn;
        rows[i] = slab.loadIf(first + lane < piece.length, valueOfLane(column, lane, kTeamLanes));
      }
      if (Budget::kScalesB)
        applyScale(spec.scaleB, rows);
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        sums.add(valueOfLane(value, batch + i * kAbreast + ownTurn, kTeamLanes), rows[i]);
    }
  }
#pragma unroll
  for (int distance = kTeamLanes / kAbreast; distance < kTeamLanes; distance *= 2)
    sums.add(valueOfPartner(sums, distance));
  return sums;
}

/// Leaves the sum of a row's pieces within this block in the first of them.
template <typename Sums>
__device__ void addPiecesOfBlock(Sums& sums, int span, int widestSpan) {
  __shared__ Sums ofWarp[kTeamsPerBlock / kTeamsPerWarp][kTeamLanes];
#pragma unroll 1
  for (int step = 1; step < kTeamsPerWarp; step *= 2) {
    const Sums other = valueOfPartner(sums, step * kTeamLanes);
    if (span > step)
      sums.add(other);
  }
  if (widestSpan <= kTeamsPerWarp)
    return;
  const int team = threadIdx.x / kTeamLanes, warp = team / kTeamsPerWarp;
  if (team % kTeamsPerWarp == 0)
    ofWarp[warp][laneInTeam()] = sums;
  __syncthreads();
  if ((team & (span - 1)) == 0)
#pragma unroll 1
    for (int other = 1; other < min(span, kTeamsPerBlock) / kTeamsPerWarp; ++other)
      sums.add(ofWarp[warp + other][laneInTeam()]);
}

/// For a block's first team. Publishes its sums; true if it is the last of its row to do so, and
/// then `sums` are the row's, added in the order of the blocks.
template <typename Sums>
__device__ bool addPiecesOfRow(Sums& sums, const Sharing& sharing, const SlabOrder& order) {
  constexpr unsigned kTeam = (1U << kTeamLanes) - 1;
  const auto placeOf = [&](unsigned block) {
    return std::int64_t{block} * order.slabs() + order.slab();
  };
  Sums* parts = static_cast<Sums*>(sharing.parts) + laneInTeam();
  parts[placeOf(order.rowBlock()) * kTeamLanes] = sums;
  __syncwarp(kTeam);
  const RowBlocks blocks = sharing.rowBlocks[order.rowBlock()];
  const bool isLast =
      laneInTeam() == 0 && arrivesLast(sharing.arrivals + placeOf(blocks.first), blocks.count);
  __syncwarp(kTeam);
  if (!__any_sync(kTeam, isLast))
    return false;
  sums = {};
#pragma unroll 4
  for (int block = blocks.first; block < blocks.first + blocks.count; ++block) {
    const Sums& part = parts[placeOf(block) * kTeamLanes];
    sums.forEach(
        [&](auto& sum, int load, int i) { sum += loadFromOtherBlock(&part.packs[load].items[i]); });
  }
  return true;
}

/// How the kernel spends its registers.
template <int kLoads, int kRows, int kBlocks, int kAbreast = 1, bool kScales = false,
          bool kOne = false>
struct Budget {
  static constexpr bool kScalesB = kScales, kOneAddress = kOne;
  static constexpr int kLoadsPerRow = kLoads, kRowsInFlight = kRows, kBlocksAtOnce = kBlocks,
                       kRowsAbreast = kAbreast;
};

template <typename T>
using OneLoad = Budget<1, 4, sizeof(T) == 2 ? 4 : 6>;
using HalfALoad = Budget<1, 4, 6, 2>;
/// Halves the reads of the matrix.
template <typename T>
using TwoLoads = Budget<2, sizeof(T) == 2 ? 2 : 4, 4, 1, false, sizeof(T) == 2>;
using FourVectors = Budget<4, 2, 3, 1, false, true>;
template <typename T>
using FourLoads = Budget<4, sizeof(T) <= 4 ? 4 : 2, 3, 1, true>;
template <typename T>
using OneScaledLoad = Budget<1, 4, sizeof(T) == 2 ? 3 : 5, 1, true>;

template <typename Reader, typename Index, typename Budget, typename T = typename Reader::Element>
__global__ __launch_bounds__(kBlockThreads, Budget::kBlocksAtOnce) void multiplyPieceSlabs(
    CsrArrays<T, Index> a, const Piece<Index>* pieces, Reader b, SpmmOutput<SumOf<T>> c,
    SlabOrder order, Sharing sharing) {
  awaitEarlierKernels();
  const int team = threadIdx.x / kTeamLanes;
  pieces += std::int64_t{order.rowBlock()} * kTeamsPerBlock;
  const Piece<Index> piece = pieces[team];
  const int widestSpan = pieces[0].span;
  const Slab<Reader, Budget::kLoadsPerRow, Budget::kOneAddress> slab(
      b, order.slab(), c.columns, laneInTeam() % (kTeamLanes / Budget::kRowsAbreast));

  auto sums = sumPiece<Budget>(a, piece, slab, c.spec);
  if (widestSpan > 1)
    addPiecesOfBlock(sums, piece.span, widestSpan);
  if (piece.row < 0 || (team & (piece.span - 1)) != 0)
    return;
  if (piece.span == Piece<Index>::kManyBlocks && !addPiecesOfRow(sums, sharing, order))
    return;
  // With the shorter way to store, ptxas leaves a tight budget fewer loads in flight.
  if constexpr (Budget::kOneAddress || sizeof(T) == 2)
    slab.store(c, piece.row, sums);
  else
    slab.storeByLoads(c, piece.row, sums);
}

template <typename Reader, typename Index, typename Budget>
void launchPieces(Context& context, const SpmmOperands& operands, const Pieces& pieces,
                  const Walk& walk, GatherPlan& plan, const ProductSpec& spec) {
  using T = typename Reader::Element;
  using Own = Slab<Reader, Budget::kLoadsPerRow>;
  const SlabOrder order(ceilDiv(operands.c.columns, Own::kColumns), walk.inPasses);
  const GatherPlan::Scratch& scratch = plan.scratch(context, pieces.sharingBlocks() * order.slabs(),
                                                    kTeamLanes * sizeof(typename Own::Sums));
  const Grid grid = order.grid(pieces.blocks(), kBlockThreads);
  launch(context, multiplyPieceSlabs<Reader, Index, Budget>, overlapped(context, grid),
         CsrArrays<T, Index>(operands.a), address<const Piece<Index>>(pieces.pieces()),
         Reader(operands.b), SpmmOutput<SumOf<T>>(context, operands.c, spec), order,
         {address<const RowBlocks>(pieces.rowBlocks()), address<void>(scratch.parts),
          address<unsigned>(scratch.arrivals)});
}

using PieceLaunch = void (*)(Context&, const SpmmOperands&, const Pieces&, const Walk&, GatherPlan&,
                             const ProductSpec&);

template <typename T>
PieceLaunch vectorLaunch(std::int64_t width, const Walk& walk, const ProductSpec& spec) {
  using Reader = VectorReader<T>;
  if (spec.scaleB)
    return launchPieces<Reader, int, OneScaledLoad<T>>;
  const bool isWide = width * sizeof(T) > kSlabBytes && !walk.inPasses;
  PieceLaunch chosen =
      isWide ? launchPieces<Reader, int, TwoLoads<T>> : launchPieces<Reader, int, OneLoad<T>>;
  if constexpr (std::is_same_v<T, float>)
    if (isWide && ceilDiv<std::int64_t>(width * sizeof(T), 2 * kSlabBytes) % 2 == 0)
      chosen = launchPieces<Reader, int, FourVectors>;
  if constexpr (std::is_floating_point_v<T>)
    chosen = width * sizeof(T) <= kSlabBytes / 2 ? launchPieces<Reader, int, HalfALoad> : chosen;
  return chosen;
}

template <typename T, typename Index>
PieceLaunch elementLaunch([[maybe_unused]] std::int64_t width,
                          [[maybe_unused]] const ProductSpec& spec) {
  using Reader = ElementReader<T>;
  PieceLaunch chosen = launchPieces<Reader, Index, FourLoads<T>>;
  if constexpr (std::is_floating_point_v<T> && std::is_same_v<Index, int>)
    chosen = spec.scaleB               ? chosen
             : width <= kTeamLanes / 2 ? launchPieces<Reader, int, HalfALoad>
             : width <= kTeamLanes     ? launchPieces<Reader, int, OneLoad<T>>
                                       : chosen;
  return chosen;
}

}  // namespace

void multiplyPieces(Context& context, const SpmmOperands& operands, const Pieces& pieces,
                    const Walk& walk, GatherPlan& plan, const ProductSpec& spec) {
  const std::int64_t width = operands.c.columns;
  PieceLaunch run = nullptr;
  if (operands.vectorized)
    visitTunedType(operands.a.type,
                   [&]<typename T>() { run = vectorLaunch<T>(width, walk, spec); });
  else
    visitTypes(operands.a.type, operands.a,
               [&]<typename T, typename Index>() { run = elementLaunch<T, Index>(width, spec); });
  run(context, operands, pieces, walk, plan, spec);
}

}  // namespace spargo::cuda
