// A team of lanes takes one head of one piece of a row. The teams of a piece lie side by side, so
// that together they read a node's features in one go.

#include <bit>

#include "runtime/cuda/edges/kernels.h"
#include "runtime/cuda/launch.cuh"
#include "runtime/cuda/work_table.h"
#include "runtime/kernels/edge_attention_rules.h"

namespace spargo::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kVectorItems = 4, kLaneVectors = 2, kLaneItems = kVectorItems * kLaneVectors;
static_assert(kLaneItems * kWarpSize == edge::kSlabWidth);

struct Memory {
  template <typename T>
  static SPARGO_HOST_DEVICE T* at(DevicePtr data) {
    return reinterpret_cast<T*>(data.bits);
  }
};

template <typename T>
struct Lanes : edge::HeadOf<Memory, T> {
  using Real = SumOf<T>;
  struct Part {
    Real items[kLaneItems];
    SPARGO_HOST_DEVICE Real& operator[](int k) { return items[k]; }
    SPARGO_HOST_DEVICE Real operator[](int k) const { return items[k]; }
  };
  struct alignas(sizeof(T) < 4 ? 8 : 16) Vector {
    T items[kVectorItems];
  };

  int lanes, lane;

  static SPARGO_HOST_DEVICE constexpr int count() { return kLaneItems; }
  SPARGO_HOST_DEVICE bool isFirst() const { return lane == 0; }

  SPARGO_HOST_DEVICE Real sum(Real own) const {
#ifdef __CUDA_ARCH__
    const unsigned members = (kWholeWarp >> (kWarpSize - lanes))
                             << (threadIdx.x % kWarpSize - lane);
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      own += __shfl_xor_sync(members, own, distance);
#endif
    return own;
  }

  SPARGO_HOST_DEVICE void load(edge::Features features, int node, Part& part) const {
    const T* items = this->slabOf(features, node);
    const int width = this->widthOf(features);
#pragma unroll
    for (int v = 0; v < kLaneVectors; ++v) {
      const int first = (v * lanes + lane) * kVectorItems;
      Vector vector{};
      if (features.width % kVectorItems == 0) {
        if (first < width)
          vector = *reinterpret_cast<const Vector*>(items + first);
      } else {
#pragma unroll
        for (int k = 0; k < kVectorItems; ++k)
          if (first + k < width)
            vector.items[k] = items[first + k];
      }
#pragma unroll
      for (int k = 0; k < kVectorItems; ++k)
        part[v * kVectorItems + k] = numericCast<Real>(vector.items[k]);
    }
  }

  SPARGO_HOST_DEVICE void store(edge::Features features, int node, const Part& part) const {
    T* items = this->slabOf(features, node);
    const int width = this->widthOf(features);
#pragma unroll
    for (int v = 0; v < kLaneVectors; ++v) {
      const int first = (v * lanes + lane) * kVectorItems;
      Vector vector;
#pragma unroll
      for (int k = 0; k < kVectorItems; ++k)
        vector.items[k] = numericCast<T>(part[v * kVectorItems + k]);
      if (features.width % kVectorItems == 0) {
        if (first < width)
          *reinterpret_cast<Vector*>(items + first) = vector;
      } else {
#pragma unroll
        for (int k = 0; k < kVectorItems; ++k)
          if (first + k < width)
            items[first + k] = vector.items[k];
      }
    }
  }
};

template <typename State>
struct Walk {
  EdgePass pass;
  int laneBits;
  const int *positions, *edges, *columns;
  const WorkItem<int>* items;
  std::int64_t itemCount;
  int spareSlot;
  State* partials;

  /// Tells the rule's team which it is, and returns its item. The row is -1 if it has none.
  template <typename Rule>
  __device__ WorkItem<int> enter(Rule& rule) const {
    const std::int64_t thread = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
    const std::int64_t team = thread >> laneBits, item = team / pass.heads;
    rule.team.pass = pass;
    rule.team.head = static_cast<int>(team - item * pass.heads);
    rule.team.lanes = 1 << laneBits;
    rule.team.lane = threadIdx.x & (rule.team.lanes - 1);
    return item < itemCount ? items[item] : WorkItem<int>{-1, 0, 0, spareSlot};
  }

  template <typename Team>
  __device__ State& partial(const Team& team, int slot) const {
    return partials[(team.placeOf(slot) << laneBits) + team.lane];
  }

  Grid grid() const { return {ceilDiv((itemCount * pass.heads) << laneBits, kThreads), kThreads}; }
};

template <typename Rule, typename Work>
__global__ __launch_bounds__(kThreads) void walkPieces(
    const __grid_constant__ Work work, const __grid_constant__ Walk<typename Rule::State> walk) {
  Rule rule{{}, work};
  const WorkItem<int> piece = walk.enter(rule);
  if (piece.slot == walk.spareSlot)
    return;
  typename Rule::Own own;
  typename Rule::State state;
  rule.begin(piece.row, own, state);
  if constexpr (constexpr int kBatch = Rule::kBatch; kBatch > 0) {
#pragma unroll 1
    for (int first = piece.begin; first < piece.end; first += kBatch) {
      // Past the end the last edge is fetched again, as a branch would keep the loads apart.
      int columns[kBatch], edges[kBatch];
      typename Rule::Fetched fetched[kBatch];
#pragma unroll
      for (int b = 0; b < kBatch; ++b) {
        const int entry = first + min(b, piece.end - 1 - first);
        columns[b] = __ldg(walk.columns + entry);
        edges[b] = __ldg(walk.edges + entry);
      }
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
        rule.fetch(columns[b], edges[b], fetched[b]);
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
        if (b < piece.end - first)
          rule.take(piece.row, columns[b], edges[b], own, fetched[b], state);
    }
  }
  if (piece.slot < 0)
    rule.finish(piece.row, piece.end - piece.begin, state);
  else
    walk.partial(rule.team, piece.slot) = state;
}

template <typename Rule, typename Work>
__global__ __launch_bounds__(kThreads) void mergeCuts(
    const __grid_constant__ Work work, const __grid_constant__ Walk<typename Rule::State> walk) {
  Rule rule{{}, work};
  const WorkItem<int> cut = walk.enter(rule);
  if (cut.row < 0)
    return;
  typename Rule::State state = walk.partial(rule.team, cut.begin);
#pragma unroll 4
  for (int slot = cut.begin + 1; slot < cut.end; ++slot)
    rule.merge(state, walk.partial(rule.team, slot));
  rule.finish(cut.row, walk.positions[cut.row + 1] - walk.positions[cut.row], state);
}

struct Runner {
  Context& context;
  const CsrOperand& edges;
  EdgePass pass;

  template <typename Rule, typename Work>
  void run(const Work& work) const {
    using State = typename Rule::State;
    const auto table = workTableOf(context, edges);
    const int laneBits = std::bit_width(static_cast<unsigned>(ceilDiv(pass.width, kLaneItems) - 1));
    const DeviceMemory partials =
        context.allocate((((table->slotCount - 1) * pass.heads) << laneBits) * sizeof(State));
    Walk<State> walk{pass,
                     laneBits,
                     address<const int>(edges.positions),
                     address<const int>(edges.coordinates),
                     address<const int>(edges.values),
                     address<const WorkItem<int>>(table->pieces),
                     table->pieceCount,
                     static_cast<int>(table->slotCount - 1),
                     address<State>(partials)};
    launch(context, walkPieces<Rule, Work>, walk.grid(), work, walk);
    walk.items = address<const WorkItem<int>>(table->cuts);
    walk.itemCount = table->cutCount;
    launch(context, mergeCuts<Rule, Work>, walk.grid(), work, walk);
  }
};

class CudaEdgeKernels : public EdgeKernels {
public:
  void walk(Context& context, const CsrOperand& edges, EdgePass pass,
            const EdgeWork& work) override {
    edge::runRule<Lanes>(pass.type, work, Runner{context, edges, pass});
  }
};

}  // namespace

EdgeKernels& edgeKernels() {
  static CudaEdgeKernels kernels;
  return kernels;
}

}  // namespace spargo::cuda
