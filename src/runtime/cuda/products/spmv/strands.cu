#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_order.h"
#include "runtime/cuda/products/spmv/repacked.h"
#include "runtime/cuda/products/spmv/strand_layout.h"
#include "runtime/cuda/products/spmv/strands.cuh"

namespace spargo::cuda {
namespace {

template <typename T>
struct StrandProduct {
  using Sum = SumOf<T>;

  /// Padding is never read.
  __device__ Sum sumStrand(const StrandSlice& slice, int length) const {
    const T* own = StrandArrays::at(values, slice.firstValueStep);
    const GapWord* words = StrandArrays::at(in.words, slice.firstWordStep);
    GapWord lower, upper;
    const auto fetchGaps = [&](int first) {
      lower = first < length ? loadOnce(words) : GapWord{};
      upper = first < length && slice.isWide ? loadOnce(words + kWarpSize) : GapWord{};
      words += kWarpSize << slice.isWide;
    };
    fetchGaps(0);
    // The layout was complete before the values were packed, so it can be read early.
    awaitEarlierKernels();
    int column = slice.lowestColumn;
    Sum sum{};
#pragma unroll 1
    for (int first = 0; first < length; first += kStepsPerWord, own += kStepsPerWord * kWarpSize) {
      T entries[kStepsPerWord], gathered[kStepsPerWord];
#pragma unroll
      for (int i = 0; i < kStepsPerWord; ++i)
        entries[i] = first + i < length ? loadOnce(own + i * kWarpSize) : T{};
#pragma unroll
      for (int i = 0; i < kStepsPerWord; ++i) {
        column += upper.items[i] << 16 | lower.items[i];
        gathered[i] = first + i < length ? loadShared(x + column) : T{};
      }
      fetchGaps(first + kStepsPerWord);
      applyScale(spec.scaleA, entries);
      applyScale(spec.scaleB, gathered);
#pragma unroll
      for (int i = 0; i < kStepsPerWord; ++i)
        sum += widenedProduct(entries[i], gathered[i]);
    }
    return sum;
  }

  /// Publishes a warp's part of a long row. True in the warp that does so last, which then has the
  /// sum of all parts, added in a fixed order.
  __device__ bool joinParts(int index, int part, int row, Sum& sum) const {
    const int lane = threadIdx.x % kWarpSize, first = index - part;
    const int count = ceilDiv(positions[row + 1] - positions[row], in.entriesPerWarp);
    int isLast = 0;
    if (lane == 0) {
      parts[index] = sum;
      isLast = arrivesLast(arrivals + first, count);
    }
    __syncwarp();
    if (!valueOfLane(isLast, 0))
      return false;
    sum = {};
    for (int other = lane; other < count; other += kWarpSize)
      sum += loadFromOtherBlock(parts + first + other);
    sum = sumOfLanes(sum);
    return true;
  }

  /// For a whole warp.
  __device__ void multiplySlice(int index) const {
    const StrandSlice slice = loadShared(in.slices + index);
    const Strand strand = loadOnce(StrandArrays::at(in.strands, index));
    const int row = loadOnce(StrandArrays::at(in.rows, index));
    Sum sum = sumStrand(slice, strand.length);
    const int span = strand.span, widestSpan = valueOfLane(span, 0);
    for (int distance = 1; distance < min(widestSpan, kWarpSize); distance *= 2)
      if (const Sum other = valueOfPartner(sum, distance); distance < span)
        sum += other;
    if (span == Strand::kManyWarps && !joinParts(index, slice.part, row, sum))
      return;
    if (row >= 0 && (threadIdx.x % kWarpSize & (span - 1)) == 0)
      spec.finish(y[row], sum, row);
  }

  StrandArrays in;
  const int* positions;
  const T *values, *x;
  Sum *y, *parts;
  unsigned* arrivals;  ///< For each long row, at its first slice. Zero between launches.
  TypedSpec<Sum> spec;
};

template <typename T>
__global__ __launch_bounds__(kMostStrandThreads, 2) void multiplyStrands(StrandProduct<T> product) {
  if (const int index = static_cast<int>(globalThread() / kWarpSize); index < product.in.count)
    product.multiplySlice(index);
}

class Strands final : public Repacked {
public:
  Strands(Context& context, const CsrOperand& a, DevicePtr order)
      : layout_(context, a, order),
        threads_(strandThreadsFor(featuresOf(context, a), sizeOf(a.type), cardOf(context))),

        values_(context.allocate(layout_.valueCount() * sizeOf(a.type))),
        parts_(context.allocate(layout_.arrays().count * sizeOf(sumType(a.type)))),
        arrivals_(allocateFilled(context, layout_.arrays().count, sizeof(unsigned), 0)) {}

  void copyValues(Context& context, const CsrOperand& a) override {
    layout_.copyValues(context, a, values_.get());
  }

  void multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                const ProductSpec& spec) const override {
    visitTunedType(a.type, [&]<typename T>() {
      using Sum = SumOf<T>;
      const StrandProduct<T> product{layout_.arrays(),
                                     address<const int>(a.positions),
                                     address<const T>(values_),
                                     address<const T>(x),
                                     address<Sum>(y),
                                     address<Sum>(parts_),
                                     address<unsigned>(arrivals_),
                                     typedSpec<Sum>(context, spec)};
      launch(context, multiplyStrands<T>,
             overlapped(context, gridOver(std::int64_t{product.in.count} * kWarpSize, threads_)),
             product);
    });
    finishAfterwards(context, {a.rows, 1, false, y, sumType(a.type)},
                     {.dotWith = spec.dotWith, .dot = spec.dot});
  }

private:
  StrandLayout layout_;
  int threads_;
  DeviceMemory values_, parts_, arrivals_;
};

}  // namespace

std::unique_ptr<Repacked> packStrands(Context& context, const CsrOperand& a) {
  return std::make_unique<Strands>(context, a, DevicePtr{});
}

std::unique_ptr<Repacked> packClusteredStrands(Context& context, const CsrOperand& a) {
  return std::make_unique<Strands>(context, a, clusteredRows(context, a)->rows.get());
}

}  // namespace spargo::cuda
