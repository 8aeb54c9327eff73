#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime/cuda/launch.cuh"
#include "runtime/cuda/structure/kernels.h"
#include "runtime/kernels/structure_steps.h"

namespace spargo::cuda {
namespace {

using Index = std::int64_t;

struct Memory {
  template <typename T>
  static SPARGO_HOST_DEVICE T* at(DevicePtr data) {
    return reinterpret_cast<T*>(data.bits);
  }
};
using Bodies = StepBodies<Memory>;

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;
/// The indices that one warp of `select` looks at.
constexpr Index kPiece = 32 * kWarpSize;

__device__ Index threadIndex() { return Index{blockIdx.x} * kThreads + threadIdx.x; }
__device__ Index gridThreads() { return Index{gridDim.x} * kThreads; }

/// For a kernel that strides over `count` indices: a few waves of blocks at most.
Grid stridingGrid(const Context& context, Index count) {
  constexpr Index kBlocksPerMultiprocessor = 64;
  const Index most = deviceOf(context).properties().multiProcessorCount * kBlocksPerMultiprocessor;
  return {std::min(ceilDiv(count, kThreads), most), kThreads};
}

template <typename TypedBodies, typename AnyStep>
__global__ void runStep(const __grid_constant__ AnyStep step, Index count) {
  for (Index i = threadIndex(); i < count; i += gridThreads())
    TypedBodies::run(step, i);
}

template <typename Test>
__global__ void lowerToFirst(const __grid_constant__ Test test, Index count,
                             unsigned long long* first) {
  // Tests that do not wait for each other keep more loads in flight.
  constexpr int kAtOnce = 4;
  for (Index start = threadIndex(); start < count; start += kAtOnce * gridThreads()) {
    Index found = count;
#pragma unroll
    for (int turn = kAtOnce - 1; turn >= 0; --turn)
      if (const Index i = min(start + turn * gridThreads(), count - 1); Bodies::holds(test, i))
        found = i;
    if (found < count) {
      // Where most indices qualify, the look spares most of the atomics.
      if (static_cast<unsigned long long>(found) < __ldcg(first))
        atomicMin(first, found);
      return;
    }
  }
}

/// Without `out`, counts each piece's indices into `starts`. With it, writes them from there on.
template <typename Test>
__global__ void selectPieces(const __grid_constant__ Test test, Index count, Index* starts,
                             IndexArray out) {
  const Index piece = threadIndex() / kWarpSize;
  const unsigned lane = threadIdx.x % kWarpSize;
  if (piece * kPiece >= count)
    return;
  const bool writes = out.data.bits != 0;
  Index next = writes ? starts[piece] : 0;
  for (Index i = piece * kPiece + lane; i < (piece + 1) * kPiece; i += kWarpSize) {
    const bool chosen = i < count && Bodies::holds(test, i);
    const unsigned lanes = __ballot_sync(kWholeWarp, chosen);
    if (writes && chosen)
      Bodies::store(out, next + __popc(lanes & ((1U << lane) - 1)), i);
    next += __popc(lanes);
  }
  if (!writes && lane == 0)
    starts[piece] = next;
}

/// Calls visit(i, how many of the ascending items are below bounds[i] + shift). A warp takes a
/// piece of the indices, and narrows the search for all of them first.
template <typename Visit>
__device__ void forEachRank(Index count, IndexArray bounds, IndexArray items, Index itemCount,
                            Index shift, Visit visit) {
  const Index begin = threadIndex() / kWarpSize * kPiece;
  const Index end = min(count, begin + kPiece);
  const unsigned lane = threadIdx.x % kWarpSize;
  if (begin >= count)
    return;
  const auto rank = [&](Index low, Index high, Index i) {
    return Bodies::countBelow(items, low, high, Bodies::load(bounds, min(i, end - 1)) + shift);
  };
  // Lane l finds the rank at the start of round l, and the last round ends at the piece's end.
  const Index own = rank(0, itemCount, begin + lane * kWarpSize);
  const Index last = rank(own, itemCount, end);
  for (int round = 0; begin + round * kWarpSize < end; ++round) {
    const Index low = __shfl_sync(kWholeWarp, own, round);
    const Index next = __shfl_sync(kWholeWarp, own, round + 1);
    const Index high = round + 1 < kWarpSize ? next : last;
    if (const Index i = begin + round * kWarpSize + lane; i < end)
      visit(i, rank(low, high, i));
  }
}

__global__ void countBelowEach(IndexArray out, Index count, IndexArray bounds, IndexArray items,
                               Index itemCount, Index shift) {
  forEachRank(count, bounds, items, itemCount, shift,
              [&](Index i, Index below) { Bodies::store(out, i, below - shift); });
}

template <typename Word>
__global__ void copyRunEntries(const __grid_constant__ RunCopy copy, Index count) {
  forEachRank(count, {}, copy.offsets, copy.runs, 1, [&](Index i, Index started) {
    const Index run = started - 1, within = i - Bodies::load(copy.offsets, run);
    const Index to = Bodies::load(copy.targets, run) + within;
    const Index from = Bodies::load(copy.firsts, run) + within;
    const Index coordinate = Bodies::load(copy.coordinates, from);
    Memory::at<Word>(copy.valuesOut)[to] = Memory::at<Word>(copy.values)[from];
    Bodies::store(copy.coordinatesOut, to, coordinate + copy.shift);
  });
}

template <typename T>
__global__ void addAtomically(const __grid_constant__ step::Scatter step, Index count) {
  for (Index i = threadIndex(); i < count; i += gridThreads())
    atomicAdd(Memory::at<T>(step.out.data) + Bodies::indexedPlace(step, i),
              Memory::at<T>(step.in)[i]);
}

/// Each block writes what it found in `items`, or without those, in the surveys `parts`.
__global__ void surveyItems(Survey* out, IndexArray items, const Survey* parts, Index count) {
  using Reduce = cub::BlockReduce<Survey, kThreads>;
  __shared__ Reduce::TempStorage shared;
  Survey own;
  for (Index i = threadIndex(); i < count; i += gridThreads())
    own = Bodies::joined(own, parts ? parts[i] : Bodies::surveyOf(items, i));
  own = Reduce(shared).Reduce(
      own, [](const Survey& a, const Survey& b) { return Bodies::joined(a, b); });
  if (threadIdx.x == 0)
    out[blockIdx.x] = own;
}

/// A tile goes through shared memory, so that each side is walked along its contiguous dimension.
template <typename Word>
__global__ void copyTiles(StridedMatrix to, StridedMatrix from, Index rows, Index columns) {
  __shared__ Word tile[kWarpSize][kWarpSize + 1];
  const Index tilesAcross = ceilDiv(columns, kWarpSize);
  const Index top = blockIdx.x / tilesAcross * kWarpSize;
  const Index left = blockIdx.x % tilesAcross * kWarpSize;
  const auto forEachElement = [&](StridedMatrix matrix, auto visit) {
    const int lane = threadIdx.x % kWarpSize;
#pragma unroll
    for (int round = 0; round < kWarpSize / kWarps; ++round) {
      const int line = round * kWarps + threadIdx.x / kWarpSize;
      const int i = matrix.columnStride == 1 ? line : lane;
      const int j = matrix.columnStride == 1 ? lane : line;
      if (top + i < rows && left + j < columns)
        visit(tile[i][j],
              Memory::at<Word>(
                  matrix.data)[(top + i) * matrix.rowStride + (left + j) * matrix.columnStride]);
    }
  };
  forEachElement(from, [](Word& staged, Word& element) { staged = element; });
  __syncthreads();
  forEachElement(to, [](Word& staged, Word& element) { element = staged; });
}

/// Runs a CUB algorithm, which is called once to size its workspace and once to work.
template <typename Algorithm>
void runCub(Context& context, const char* name, Algorithm algorithm) {
  cudaStream_t stream = streamOf(context);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes, stream), name);
  const DeviceMemory workspace = context.allocate(std::max<std::size_t>(bytes, 1));
  check(algorithm(address<void>(workspace), bytes, stream), name);
  ++context.stats().launches;
}

template <typename T>
void sortPairs(Context& context, StructureKernels::SortArrays out, StructureKernels::SortArrays in,
               Index count, int bits) {
  runCub(context, "sorting", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, address<const T>(in.keys),
                                           address<T>(out.keys), address<const T>(in.payload),
                                           address<T>(out.payload), static_cast<T>(count), 0, bits,
                                           stream);
  });
}

Grid gridOfPieces(Index count) { return {ceilDiv(ceilDiv(count, kPiece), kWarps), kThreads}; }

class CudaStructureKernels : public StructureKernels {
public:
  void forEach(Context& context, Index count, const Step& step) override {
    visitStep<Memory>(step, [&]<typename TypedBodies, typename S>(TypedBodies, const S& own) {
      launch(context, runStep<TypedBodies, S>, stridingGrid(context, count), own, count);
    });
  }

  std::optional<Index> findFirst(Context& context, Index count,
                                 const Predicate& predicate) override {
    const DeviceMemory first = context.allocate(sizeof(Index));
    context.queue().setBytes(first.get(), 0xff, first.bytes());
    std::visit(
        [&]<typename Test>(const Test& test) {
          launch(context, lowerToFirst<Test>, stridingGrid(context, count), test, count,
                 address<unsigned long long>(first));
        },
        predicate);
    const auto found = context.readBack<Index>(first.get());
    return found < 0 ? std::nullopt : std::optional(found);
  }

  void select(Context& context, Index count, const Predicate& predicate,
              FunctionRef<IndexArray(Index)> allocate) override {
    const Index pieces = ceilDiv(count, kPiece);
    const DeviceMemory starts = context.allocate((pieces + 1) * sizeof(Index));
    const DevicePtr total = starts.get().offsetBy(pieces * sizeof(Index));
    const auto pass = [&](IndexArray out) {
      std::visit(
          [&]<typename Test>(const Test& test) {
            launch(context, selectPieces<Test>, gridOfPieces(count), test, count,
                   address<Index>(starts), out);
          },
          predicate);
    };
    context.queue().setBytes(total, 0, sizeof(Index));
    pass({});
    scan(context, starts.get(), pieces + 1);
    if (const IndexArray out = allocate(context.readBack<Index>(total)); out.data)
      pass(out);
  }

  void scan(Context& context, DevicePtr numbers, Index count) override {
    runCub(context, "scanning", [&](void* workspace, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceScan::ExclusiveSum(workspace, bytes, address<Index>(numbers), count,
                                           stream);
    });
  }

  void expand(Context& context, IndexArray owners, Index count, IndexArray starts,
              Index segments) override {
    launch(context, countBelowEach, gridOfPieces(count), owners, count, {}, starts, segments, 1);
  }

  void compress(Context& context, IndexArray starts, Index segments, IndexArray bounds,
                IndexArray owners, Index count) override {
    launch(context, countBelowEach, gridOfPieces(segments), starts, segments, bounds, owners, count,
           0);
  }

  Survey survey(Context& context, IndexArray items, Index count) override {
    constexpr Index kItemsPerThread = 16, kMostBlocks = 2048;
    const Index blocks = std::min(ceilDiv(count, kThreads * kItemsPerThread), kMostBlocks);
    const DeviceMemory memory = context.allocate((blocks + 1) * sizeof(Survey));
    Survey* const whole = address<Survey>(memory);
    launch(context, surveyItems, {blocks, kThreads}, whole + (blocks > 1), items, nullptr, count);
    if (blocks > 1)
      launch(context, surveyItems, {1, kThreads}, whole, {}, whole + 1, blocks);
    return context.readBack<Survey>(memory.get());
  }

  void copyRuns(Context& context, Index count, const RunCopy& copy) override {
    visitWord(copy.elementBytes, [&](auto word) {
      launch(context, copyRunEntries<decltype(word)>, gridOfPieces(count), copy, count);
    });
  }

  /// Not for f32, whose atomic addition turns the smallest numbers into zero.
  bool scatterRepeats(Context& context, Index count, const step::Scatter& step) override {
    const ElementType type = step.out.type;
    const auto kernel = type == ElementType::I32   ? addAtomically<unsigned>
                        : type == ElementType::I64 ? addAtomically<unsigned long long>
                        : type == ElementType::F64 && !context.options().deterministic
                            ? addAtomically<double>
                            : nullptr;
    if (kernel == nullptr || step.folding.fold != Fold::Add)
      return false;
    launch(context, kernel, stridingGrid(context, count), step, count);
    return true;
  }

  void sort(Context& context, SortArrays out, SortArrays in, Index count, int bits,
            bool wide) override {
    (wide ? sortPairs<std::uint64_t> : sortPairs<std::uint32_t>)(context, out, in, count, bits);
  }

  void copyMatrix(Context& context, StridedMatrix to, StridedMatrix from, Index rows, Index columns,
                  std::int32_t elementBytes) override {
    const Grid grid{ceilDiv(rows, kWarpSize) * ceilDiv(columns, kWarpSize), kThreads};
    visitWord(elementBytes, [&](auto word) {
      launch(context, copyTiles<decltype(word)>, grid, to, from, rows, columns);
    });
  }
};

}  // namespace

StructureKernels& structureKernels() {
  static CudaStructureKernels kernels;
  return kernels;
}

}  // namespace spargo::cuda
