// A team of lanes takes a piece of a row, eight entries at a step: it scores them, and then adds up
// their rows of values. Results wider than a slab have their scores computed again for each slab.

#include "runtime/cuda/products/attention/attention.h"

#include "runtime/cuda/products/attention/weighted_mean.cuh"
#include "runtime/cuda/work_table.h"

namespace spargo::cuda {
namespace {

/// How many dense rows a team has in flight.
constexpr int kBatch = 4;

/// A dense operand that isVectorized and padded with zeros.
template <typename T>
struct DenseRows {
  explicit DenseRows(const DenseView& view)
      : values(address<const T>(view.values)), stride(view.rowStride), columns(view.columns) {}

  /// Zeros past the last column, or unless the row is `wanted`.
  __device__ RowPart<T> load(std::int64_t row, std::int64_t firstColumn, bool wanted) const {
    constexpr int kPerVector = RowPart<T>::kPerVector;
    RowPart<T> part;
#pragma unroll
    for (int vector = 0; vector < kLaneVectors; ++vector) {
      const std::int64_t column = firstColumn + RowPart<T>::columnOf(vector * kPerVector);
      const auto* at = reinterpret_cast<const uint4*>(values + row * stride + column);
      part.vectors[vector] =
          sameBits<Pack<T, kPerVector>>(wanted && column < columns ? __ldg(at) : uint4{});
    }
    return part;
  }

  const T* values;
  std::int64_t stride, columns;
};

template <typename T>
struct Output {
  T* values;
  std::int64_t columns, slabs, spareSlot;
  WeightedMean<T>* partials;
  bool takesVectors;

  __device__ WeightedMean<T>& partial(std::int64_t slot, std::int64_t slab) const {
    return partials[(slot * slabs + slab) * kTeamLanes + laneInTeam()];
  }

  __device__ void store(std::int64_t row, std::int64_t slab, const RowPart<T>& sums,
                        T total) const {
    constexpr int kPerVector = RowPart<T>::kPerVector;
    RowPart<T> means;
#pragma unroll
    for (int i = 0; i < RowPart<T>::kCount; ++i)
      means[i] = sums[i] / total;
#pragma unroll
    for (int i = 0; i < RowPart<T>::kCount; ++i) {
      const std::int64_t column = slab * RowPart<T>::kSlabColumns + RowPart<T>::columnOf(i);
      T* to = values + row * columns + column;
      if (column < columns && !takesVectors)
        storeOnce(to, means[i]);
      else if (column < columns && i % kPerVector == 0)
        storeOnce(reinterpret_cast<Pack<T, kPerVector>*>(to), means.vectors[i / kPerVector]);
    }
  }
};

template <typename T, typename Index>
struct Problem {
  CsrArrays<T, Index> mask;
  DenseRows<T> queries, keys, values;
  Scoring<T> scoring;
};

/// The dot product of the row's query with the key of the lane's own `column`, for the first
/// `count` lanes of the team. `warpCount` is the largest count in the warp.
template <typename T, typename Index>
__device__ T scoreEntries(const Problem<T, Index>& problem, Index row, Index column, int count,
                          int warpCount) {
  T own = 0;
#pragma unroll 1
  for (int first = 0; first < warpCount; first += kBatch) {
    T dots[kBatch] = {};
#pragma unroll 1
    for (std::int64_t depth = 0; depth < problem.keys.columns; depth += RowPart<T>::kSlabColumns) {
      RowPart<T> keys[kBatch];
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
        keys[b] =
            problem.keys.load(valueOfLane(column, first + b, kTeamLanes), depth, first + b < count);
      const RowPart<T> query = problem.queries.load(row, depth, first < count);
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
#pragma unroll
        for (int i = 0; i < RowPart<T>::kCount; ++i)
          dots[b] += problem.scoring.scaleQueries * query[i] * keys[b][i];
    }
    // Lanes trade halves of their sums, until lane l has the whole of dots[l % 4].
    const bool odd = laneInTeam() & 1, upper = laneInTeam() & 2;
    const T low = (odd ? dots[1] : dots[0]) + valueOfPartner(odd ? dots[0] : dots[1], 1);
    const T high = (odd ? dots[3] : dots[2]) + valueOfPartner(odd ? dots[2] : dots[3], 1);
    T dot = (upper ? high : low) + valueOfPartner(upper ? low : high, 2);
    dot += valueOfPartner(dot, kBatch);
    if (laneInTeam() / kBatch == first / kBatch)
      own = dot;
  }
  return own;
}

template <typename T, typename Index>
__global__ __launch_bounds__(kBlockThreads, sizeof(T) == 4 ? 3 : 2) void attendPieces(
    Problem<T, Index> problem, const WorkItem<Index>* pieces, Output<T> out) {
  const std::int64_t slab = blockIdx.x % out.slabs;
  const WorkItem<Index> piece =
      pieces[blockIdx.x / out.slabs * kTeamsPerBlock + threadIdx.x / kTeamLanes];
  const int length = static_cast<int>(piece.end - piece.begin);
  const int warpLength = __reduce_max_sync(kWholeWarp, length);
  const auto columnAt = [&](int first) {
    return first + laneInTeam() < length
               ? loadOnce(problem.mask.coordinates + piece.begin + first + laneInTeam())
               : Index{0};
  };

  const Weighting weighting = problem.scoring.weighting;
  auto mean = WeightedMean<T>::empty();
  Index nextColumn = columnAt(0);
#pragma unroll 1
  for (int first = 0; first < warpLength; first += kTeamLanes) {
    const int count = length - first, warpCount = min(warpLength - first, kTeamLanes);
    const bool exists = laneInTeam() < count;
    const Index column = nextColumn;
    nextColumn = columnAt(first + kTeamLanes);
    const T mask = exists && problem.mask.values
                       ? loadOnce(problem.mask.values + piece.begin + first + laneInTeam())
                       : T{1};
    const T score =
        problem.scoring.score(scoreEntries(problem, piece.row, column, count, warpCount), mask);
    T peak = exists ? mean.logarithmOf(score, weighting) : mean.peak;
    for (int step = kTeamLanes / 2; step > 0; step /= 2)
      peak = max(peak, valueOfPartner(peak, step));
    mean.raisePeak(peak, weighting);
    const T weight = exists ? problem.scoring.weigh(mean.weightOf(score, weighting), mask) : 0;
    mean.total += weight;

#pragma unroll 1
    for (int batch = 0; batch < warpCount; batch += kBatch) {
      RowPart<T> rows[kBatch];
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
        rows[b] = problem.values.load(valueOfLane(column, batch + b, kTeamLanes),
                                      slab * RowPart<T>::kSlabColumns, batch + b < count);
#pragma unroll
      for (int b = 0; b < kBatch; ++b)
        mean.addRow(valueOfLane(weight, batch + b, kTeamLanes), rows[b]);
    }
  }

  mean.total = sumOfLanes(mean.total, kTeamLanes);
  if (piece.slot < 0)
    out.store(piece.row, slab, mean.sums, length == 0 ? 1 : mean.divisor(weighting));
  else if (piece.slot != out.spareSlot)
    out.partial(piece.slot, slab) = mean;
}

/// A block takes each row that was cut, and its teams share out the slots.
template <typename T, typename Index>
__global__ __launch_bounds__(kBlockThreads) void foldCuts(const WorkItem<Index>* cuts,
                                                          Weighting weighting, Output<T> out) {
  __shared__ WeightedMean<T> ofThread[kBlockThreads];
  const std::int64_t slab = blockIdx.x % out.slabs;
  const WorkItem<Index> cut = cuts[blockIdx.x / out.slabs];
  const int team = threadIdx.x / kTeamLanes;
  auto mean = WeightedMean<T>::empty();
  for (std::int64_t slot = std::int64_t{cut.begin} + team; slot < cut.end; slot += kTeamsPerBlock)
    mean.merge(out.partial(slot, slab), weighting);
  ofThread[threadIdx.x] = mean;
  __syncthreads();
  if (team > 0)
    return;
  for (int other = 1; other < kTeamsPerBlock && other < cut.end - cut.begin; ++other)
    mean.merge(ofThread[other * kTeamLanes + laneInTeam()], weighting);
  out.store(cut.row, slab, mean.sums, mean.divisor(weighting));
}

template <typename T, typename Index>
void attendAs(Context& context, const AttentionOperands& operands) {
  const auto padded = [&](const DenseOperand& matrix) {
    return Vectorized(context, DenseView(matrix), Vectorized::Contents::ZeroPadded);
  };
  const Vectorized queries = padded(operands.queries), keys = padded(operands.keys);
  const Vectorized values = padded(operands.values);
  const Problem<T, Index> problem{CsrArrays<T, Index>(operands.mask), DenseRows<T>(queries.view()),
                                  DenseRows<T>(keys.view()), DenseRows<T>(values.view()),
                                  operands.scoring.as<T>()};

  const auto table = workTableOf(context, operands.mask);
  const std::int64_t slabs = ceilDiv(operands.out.columns, RowPart<T>::kSlabColumns);
  const DeviceMemory partials =
      context.allocate((table->slotCount - 1) * slabs * kTeamLanes * sizeof(WeightedMean<T>));
  const Output<T> out{address<T>(operands.out.values),
                      operands.out.columns,
                      slabs,
                      table->slotCount - 1,
                      address<WeightedMean<T>>(partials),
                      DenseView(operands.out).isVectorized()};
  launch(context, attendPieces<T, Index>,
         {table->pieceCount / kTeamsPerBlock * slabs, kBlockThreads}, problem,
         address<const WorkItem<Index>>(table->pieces), out);
  launch(context, foldCuts<T, Index>, {table->cutCount * slabs, kBlockThreads},
         address<const WorkItem<Index>>(table->cuts), operands.scoring.weighting, out);
}

class CudaAttention : public AttentionKernels {
public:
  void attend(Context& context, const AttentionOperands& operands) override {
    visitAttentionTypes(
        operands, [&]<typename T, typename Index>() { attendAs<T, Index>(context, operands); });
  }
};

}  // namespace

AttentionKernels& attentionKernels() {
  static CudaAttention kernels;
  return kernels;
}

}  // namespace spargo::cuda
