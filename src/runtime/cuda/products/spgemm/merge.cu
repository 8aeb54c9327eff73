// Merging, selecting and combining entries, with a thread for each entry so that long rows cost no
// more than short ones. An entry's place in a union is its place in its own pattern, plus the
// entries before it in the other, less the shared entries before it.
#include <algorithm>
#include <cstdint>

#include "runtime/cuda/launch.cuh"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/prefix_sums.h"

namespace spargo::cuda {
namespace {

constexpr int kThreads = 256;

Grid threadEach(std::int64_t items) { return {ceilDiv(items, kThreads), kThreads}; }
__device__ std::int64_t ownItem() { return std::int64_t{blockIdx.x} * kThreads + threadIdx.x; }

template <typename Index>
struct Side : TypedCsr<Index> {
  Side(const CsrOperand& matrix)
      : TypedCsr<Index>(typedCsr<Index>(matrix)), rows(matrix.rows), entries(matrix.entries) {}
  Index rows, entries;
};

/// Null where an array is not wanted.
template <typename Index>
struct Merged {
  Merged(const MergedArrays& arrays)
      : positions(address<Index>(arrays.positions)),
        columns(address<Index>(arrays.coordinates)),
        leftPlaces(address<Index>(arrays.leftPlaces)),
        rightPlaces(address<Index>(arrays.rightPlaces)) {}

  __device__ void set(Index place, Index column, Index inLeft, Index inRight) const {
    columns[place] = column;
    leftPlaces[place] = inLeft;
    if (rightPlaces)
      rightPlaces[place] = inRight;
  }

  Index *positions, *columns, *leftPlaces, *rightPlaces;
};

template <typename Index>
struct Rank {
  Index before;  ///< How many entries of the other pattern come earlier.
  bool shared;
};

template <typename Index>
__device__ Rank<Index> rankIn(Side<Index> other, Side<Index> own, Index entry) {
  const Index row = lowerBound<Index>(own.positions + 1, 0, own.rows, entry + 1);
  const Index column = own.columns[entry], end = other.positions[row + 1];
  const Index place = lowerBound(other.columns, other.positions[row], end, column);
  return {place, place < end && other.columns[place] == column};
}

template <typename Index>
__global__ void rankLeft(Side<Index> left, Side<Index> right, Index* ranks, Index* shared) {
  if (const std::int64_t entry = ownItem(); entry < left.entries) {
    const Rank<Index> rank = rankIn<Index>(right, left, entry);
    ranks[entry] = rank.before;
    shared[entry] = rank.shared;
  }
}

/// Writes the entries of `left` that are flagged. `ranks` is null unless `rightPlaces` are wanted.
template <typename Index>
__global__ void writeSelection(Side<Index> left, const Index* ranks, const Index* flaggedBefore,
                               Merged<Index> out) {
  const std::int64_t item = ownItem();
  if (item <= left.rows)
    out.positions[item] = flaggedBefore[left.positions[item]];
  if (item < left.entries && flaggedBefore[item + 1] != flaggedBefore[item])
    out.set(flaggedBefore[item], left.columns[item], item, ranks ? ranks[item] : -1);
}

template <typename Index>
__global__ void writeUnion(Side<Index> left, Side<Index> right, const Index* ranks,
                           const Index* sharedBefore, Merged<Index> out) {
  const std::int64_t item = ownItem();
  if (item <= left.rows) {
    const Index first = left.positions[item];
    out.positions[item] = first + right.positions[item] - sharedBefore[first];
  }
  if (item < left.entries) {
    const bool shared = sharedBefore[item + 1] != sharedBefore[item];
    out.set(item + ranks[item] - sharedBefore[item], left.columns[item], item,
            shared ? ranks[item] : -1);
  }
  if (item < right.entries) {
    if (const Rank<Index> rank = rankIn<Index>(left, right, item); !rank.shared)
      out.set(item + rank.before - sharedBefore[rank.before], right.columns[item], -1, item);
  }
}

template <typename Value>
__global__ void combineTerms(Combination::Kind kind, TypedTerm<Value> left, TypedTerm<Value> right,
                             Value* out, std::int64_t count) {
  if (const std::int64_t element = ownItem(); element < count)
    out[element] = combineAt(kind, left, right, element);
}

/// Turns one flag an entry into the number of flagged entries before it, and returns them all.
template <typename Index>
std::int64_t countFlags(Context& context, const CsrOperand& pattern, DevicePtr flags) {
  spgemm::takePrefixSums(context, flags, pattern.wideIndices, pattern.entries);
  return context.readBack<Index>(flags.offsetBy(pattern.entries * sizeof(Index)));
}

}  // namespace

MergedArrays CudaSpgemmKernels::merge(Context& context, const CsrOperand& left,
                                      const CsrOperand& right, MergeKind kind) {
  return visitIndexType(left, [&]<typename Index>() {
    const DeviceMemory ranks = context.allocate(left.entries * sizeof(Index));
    const DeviceMemory flags = context.allocate((left.entries + 1) * sizeof(Index));
    launch(context, rankLeft<Index>, threadEach(left.entries), left, right, address<Index>(ranks),
           address<Index>(flags));
    const std::int64_t shared = countFlags<Index>(context, left, flags.get());

    const bool unite = kind == MergeKind::Union;
    MergedArrays merged = MergedArrays::allocate(
        context, left, unite ? left.entries + right.entries - shared : shared);
    merged.rightPlaces = context.allocate(merged.leftPlaces.bytes());
    const Grid grid = threadEach(std::max({left.rows + 1, left.entries, right.entries}));
    if (unite)
      launch(context, writeUnion<Index>, grid, left, right, address<Index>(ranks),
             address<Index>(flags), merged);
    else
      launch(context, writeSelection<Index>, grid, left, address<Index>(ranks),
             address<Index>(flags), merged);
    return merged;
  });
}

MergedArrays CudaSpgemmKernels::select(Context& context, const CsrOperand& pattern,
                                       DevicePtr flags) {
  return visitIndexType(pattern, [&]<typename Index>() {
    MergedArrays kept =
        MergedArrays::allocate(context, pattern, countFlags<Index>(context, pattern, flags));
    launch(context, writeSelection<Index>, threadEach(std::max(pattern.rows + 1, pattern.entries)),
           pattern, nullptr, address<Index>(flags), kept);
    return kept;
  });
}

void CudaSpgemmKernels::combine(Context& context, const Combination& combination) {
  visitSumType(combination.type, [&]<typename Value>() {
    const auto typed = [&](const CombinedTerm& term) {
      return TypedTerm<Value>{address<Value>(term.values), address<void>(term.places),
                              combination.widePlaces, Multiplier<Value>(term.scale)};
    };
    launch(context, combineTerms<Value>, threadEach(combination.count), combination.kind,
           typed(combination.left), typed(combination.right), address<Value>(combination.out),
           combination.count);
  });
}

}  // namespace spargo::cuda
