// SpMM in f16 and bf16 on tensor cores. A warp takes a group of eight rows, 16 of its columns at a
// step. It computes the transpose: the gathered dense rows are the left factor of each
// multiplication, and the group's values, with zeros for absent entries, the right one.
#include "runtime/cuda/products/spmm/group_sums.cuh"
#include "runtime/cuda/products/spmm/spmm_kernels.h"

namespace spargo::cuda {
namespace {

using Words = Pack<unsigned, 4>;
using Fragment = Pack<float, 4>;

/// In a multiplication, lanes are eight quads. A lane has four of the step's columns, by its place
/// in its quad. Its quad says which eight dense columns it has, and which row's values.
__device__ int quadId() { return threadIdx.x % kWarpSize / 4; }
__device__ int laneInQuad() { return threadIdx.x % 4; }
__device__ int teamInWarp() { return threadIdx.x % kWarpSize / kTeamLanes; }

__device__ unsigned upperBytes(const Words& words) {
  static_assert(kTallGroups.rows == 8);
  return __byte_perm(__byte_perm(words.items[0], words.items[1], 0x73),
                     __byte_perm(words.items[2], words.items[3], 0x73), 0x5410);
}

/// sums += left right, where left is 16 by 16 and right is 16 by 8.
template <typename T>
__device__ void multiplyAdd(Fragment& sums, const Words& left, const Pack<unsigned, 2>& right) {
#define SPARGO_MMA(type)                                                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                               \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"               \
      : "+f"(sums.items[0]), "+f"(sums.items[1]), "+f"(sums.items[2]), "+f"(sums.items[3]) \
      : "r"(left.items[0]), "r"(left.items[1]), "r"(left.items[2]), "r"(left.items[3]),    \
        "r"(right.items[0]), "r"(right.items[1]))
  // NOLINTNEXTLINE(bugprone-branch-clone): it does not look inside assembly.
  if constexpr (std::is_same_v<T, Half>)
    SPARGO_MMA("f16");
  else
    SPARGO_MMA("bf16");
#undef SPARGO_MMA
}

/// The values of the quad's row in the lane's four columns. `rowBits` has a byte for each of them,
/// and `entry` moves past the row's entries in this step.
template <typename T>
__device__ Pack<T, 4> takeValues(const T* values, unsigned rowBits, unsigned& entry) {
  const unsigned present = rowBits >> quadId() & 0x01010101U;
  int upToOwn = __popc(present);
#pragma unroll
  for (int distance = 1; distance < 4; distance *= 2)
    if (const int below = __shfl_up_sync(kWholeWarp, upToOwn, distance, 4);
        laneInQuad() >= distance)
      upToOwn += below;
  unsigned own = entry + upToOwn - __popc(present);
  entry += valueOfLane(upToOwn, 3, 4);
  Pack<T, 4> taken;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const T* at = values + own;
    // Outside the condition, the address is one instruction.
    asm("" : "+l"(at));
    const bool exists = (present & 1U << 8 * i) != 0;
    taken.items[i] = exists ? loadShared(at) : T{};
    own += exists;
  }
  return taken;
}

/// Adds the products of four gathered rows' 16 bytes. A register of the left factor holds one dense
/// column of two of those rows.
template <typename T>
__device__ void addProducts(Fragment (&sums)[4], const Words (&rows)[4], Pack<T, 4> values) {
  constexpr unsigned kLowerHalves = 0x5410, kUpperHalves = 0x7632;
#pragma unroll
  for (int word = 0; word < 4; ++word) {
    const auto pair = [&](int first, unsigned halves) {
      return __byte_perm(rows[first].items[word], rows[first + 1].items[word], halves);
    };
    multiplyAdd<T>(sums[word],
                   {pair(0, kLowerHalves), pair(0, kUpperHalves), pair(2, kLowerHalves),
                    pair(2, kUpperHalves)},
                   sameBits<Pack<unsigned, 2>>(values));
  }
}

constexpr int kTallThreads = kTallGroups.perBlock * kWarpSize;

template <typename T, int kLoads, bool kScalesA>
__global__ __launch_bounds__(kTallThreads, kLoads == 1 && !kScalesA
                                               ? 6
                                               : 4) void multiplyOnTensorCores(CsrArrays<T, int> a,
                                                                               GroupArrays groups,
                                                                               VectorReader<T> b,
                                                                               SpmmOutput<float> c,
                                                                               SlabOrder order) {
  using Own = Slab<VectorReader<T>, kLoads>;
  const int index = static_cast<int>(order.rowBlock() * kTallGroups.perBlock +
                                     valueOfLane(threadIdx.x / kWarpSize, 0));
  if (index >= groups.count)
    return;
  const RowGroup group = loadShared(groups.groups + index);
  const Own slab(b, order.slab(), c.columns);
  unsigned entry = a.positions[min(group.firstRow + quadId(), a.rows)];

  // A team gathers whole lines, which the first-level cache serves fastest, and hands them on.
  const auto* words = reinterpret_cast<const Words*>(groups.words + group.firstWord) + teamInWarp();
  const auto toQuads = [](auto item) {
    return valueOfLane(item, laneInQuad() * kTeamLanes + quadId());
  };
  Words next = group.words > 0 ? loadShared(words) : Words{};
  Fragment sums[kLoads][4] = {};
#pragma unroll 1
  for (int left = group.words; left > 0; left -= kTallGroups.wordsAtOnce) {
    typename Own::Row rows[4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      rows[i] = slab.load(next.items[i] % (1U << kTallGroups.columnBits()));
    const unsigned rowBits = upperBytes(next);
    if (left > kTallGroups.wordsAtOnce)
      next = loadShared(words += kTallGroups.wordsAtOnce / 4);
    Pack<T, 4> values = takeValues(a.values, toQuads(rowBits), entry);
    if (kScalesA)
      values = scaledPack(c.spec.scaleA, values);
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      Words gathered[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        gathered[i] = toQuads(sameBits<Words>(rows[i].items[load]));
      addProducts(sums[load], gathered, values);
    }
  }

  // A fragment has two dense columns of two rows. Each team gets two whole rows.
  typename Own::Sums rows[2];
#pragma unroll
  for (int r = 0; r < 2; ++r)
    rows[r].forEach([&](float& sum, int load, int i) {
      sum = valueOfLane(sums[load][i / 2].items[i % 2 * 2 + r], laneInTeam() * 4 + teamInWarp());
    });
  storeGroupRows(a, group.firstRow + 2 * teamInWarp(), rows, slab, c);
}

template <typename T, int kLoads>
void launchOnTensorCores(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                         const ProductSpec& spec) {
  const SlabOrder order(ceilDiv(operands.c.columns, Slab<VectorReader<T>, kLoads>::kColumns),
                        false);
  const auto kernel = spec.scaleA ? multiplyOnTensorCores<T, kLoads, true>
                                  : multiplyOnTensorCores<T, kLoads, false>;
  launch(context, kernel, order.grid(ceilDiv(groups.count(), kTallGroups.perBlock), kTallThreads),
         CsrArrays<T, int>(operands.a), GroupArrays(groups, operands.a),
         VectorReader<T>(operands.b), SpmmOutput<float>(context, operands.c, spec), order);
}

template <typename T>
auto launchFor(std::int64_t width) {
  return width * sizeof(T) > kSlabBytes ? launchOnTensorCores<T, 2> : launchOnTensorCores<T, 1>;
}

}  // namespace

void multiplyTallGroups(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                        const ProductSpec& spec) {
  const std::int64_t width = operands.c.columns;
  const auto run =
      operands.a.type == ElementType::F16 ? launchFor<Half>(width) : launchFor<BFloat16>(width);
  run(context, operands, groups, spec);
}

}  // namespace spargo::cuda
