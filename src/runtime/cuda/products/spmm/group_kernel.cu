#include "runtime/cuda/products/spmm/group_sums.cuh"
#include "runtime/cuda/products/spmm/spmm_kernels.h"

namespace spargo::cuda {
namespace {

/// The most blocks whose registers fit on a multiprocessor.
template <typename T, int kLoads>
constexpr int kBlocksAtOnce = std::is_same_v<T, float> && kLoads == 1 ? 4 : 3;

/// At each step a lane fetches the rows' values in one of the group's columns, with zero for a row
/// that has none, and leaves them in shared memory for its team. Past the group's end it gathers
/// row 0, with four zeros.
template <typename T, int kLoads, bool kScalesA>
__global__ __launch_bounds__(kBlockThreads, kBlocksAtOnce<T, kLoads>) void multiplyGroupSlabs(
    CsrArrays<T, int> a, GroupArrays groups, VectorReader<T> b, SpmmOutput<SumOf<T>> c,
    SlabOrder order) {
  using Sum = SumOf<T>;
  using Own = Slab<VectorReader<T>, kLoads>;
  using Factors = Pack<Sum, kGroupRows>;
  constexpr int kBatch = 4 / kLoads;
  // The spare place moves each team to other banks.
  __shared__ Factors allFactors[kTeamsPerBlock][kTeamLanes + 1];
  const int team = threadIdx.x / kTeamLanes;
  Factors* factors = allFactors[team];
  GroupWalk walk(groups, order.rowBlock() * (blockDim.x / kTeamLanes) + team);
  const Own slab(b, order.slab(), c.columns);

  // Words are fetched two steps ahead, and values, whose places follow from them, one step.
  unsigned word = walk.word(0), nextWord = walk.word(kTeamLanes);
  T values[kGroupRows];
  const auto fetchValues = [&](unsigned from) {
    const auto entries = walk.takeEntries(from);
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      values[r] = GroupWalk::hasRow(from, r) ? loadShared(a.values + entries.items[r]) : T{};
  };
  fetchValues(word);

  typename Own::Sums sums[kGroupRows] = {};
  const int length = walk.warpLength();
#pragma unroll 1
  for (int first = 0; first < length; first += kTeamLanes) {
    const unsigned laterWord = walk.word(first + 2 * kTeamLanes);
#pragma unroll
    for (int batch = 0; batch < kTeamLanes; batch += kBatch) {
      typename Own::Row rows[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        rows[i] = slab.load(valueOfLane(GroupWalk::columnOf(word), batch + i, kTeamLanes));
      if (batch == 0) {
        Factors own;
#pragma unroll
        for (int r = 0; r < kGroupRows; ++r)
          own.items[r] = numericCast<Sum>(kScalesA ? c.spec.scaleA(values[r]) : values[r]);
        __syncwarp();
        factors[laneInTeam()] = own;
        __syncwarp();
        fetchValues(nextWord);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const Factors column = factors[batch + i];
#pragma unroll
        for (int r = 0; r < kGroupRows; ++r)
          sums[r].add(column.items[r], rows[i]);
      }
    }
    word = nextWord;
    nextWord = laterWord;
  }

  storeGroupRows(a, walk.firstRow(), sums, slab, c);
}

template <typename T, int kLoads>
void launchGroups(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                  const ProductSpec& spec) {
  const SlabOrder order(ceilDiv(operands.c.columns, Slab<VectorReader<T>, kLoads>::kColumns),
                        false);
  const auto kernel =
      spec.scaleA ? multiplyGroupSlabs<T, kLoads, true> : multiplyGroupSlabs<T, kLoads, false>;
  launch(context, kernel,
         order.grid(ceilDiv(groups.count(), groups.perBlock()), groups.perBlock() * kTeamLanes),
         CsrArrays<T, int>(operands.a), GroupArrays(groups, operands.a),
         VectorReader<T>(operands.b), SpmmOutput<SumOf<T>>(context, operands.c, spec), order);
}

}  // namespace

void multiplyGroups(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                    const ProductSpec& spec) {
  visitTunedType(operands.a.type, [&]<typename T>() {
    // A slab twice as wide halves the work of fetching the matrix, if the registers allow it.
    if constexpr (std::is_same_v<T, float>)
      if (operands.c.columns * sizeof(T) > kSlabBytes)
        return launchGroups<T, 2>(context, operands, groups, spec);
    launchGroups<T, 1>(context, operands, groups, spec);
  });
}

}  // namespace spargo::cuda
