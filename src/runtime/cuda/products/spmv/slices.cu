// Sliced ELL. A slice is 32 rows, stored a step at a time: the first entry of each row, then the
// second, up to the slice's longest row.
#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/spmv/repacked.h"
#include "runtime/cuda/products/spmv/row_shapes.cuh"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kBatch = 5;
constexpr int kNoColumn = -1;
constexpr std::uint16_t kNoOffset = 0xffff;

/// How a slice stores its columns. The number is the 16-bit words that an entry takes.
enum class Columns : std::int16_t {
  Shaped = 0,  ///< Not at all: every row has a shape that other rows have too.
  Narrow = 1,  ///< As offsets from the slice's lowest column.
  Wide = 2,
};

struct alignas(16) Slice {
  unsigned firstValueStep, firstColumnStep;  ///< In steps of 32 values, and of 32 words.
  int lowestColumn;
  std::int16_t width;
  Columns columns;
};

struct SliceArrays {
  Slice* slices;
  std::int64_t count;
  RowShapeArrays shapes;
  std::uint16_t* words;
};

/// A thread's place: one row, and the slice around it.
struct Place {
  __device__ Place() : row(globalThread()), slice(row / kWarpSize), lane(row % kWarpSize) {}

  __device__ int2 range(const int* positions, int rows) const {
    return row < rows ? int2{positions[row], positions[row + 1]} : int2{0, 0};
  }
  template <typename T>
  __device__ T* at(T* array, unsigned firstStep) const {
    return array + std::int64_t{firstStep} * kWarpSize + lane;
  }
  __device__ int* wideColumns(std::uint16_t* words, const Slice& own) const {
    return reinterpret_cast<int*>(words + std::int64_t{own.firstColumnStep} * kWarpSize) + lane;
  }

  int row, slice, lane;
};

/// `steps` gets each slice's steps of values, and in its upper half those of columns.
__global__ void describeSlices(CsrArrays<void, int> a, SliceArrays out, std::int64_t* steps) {
  const Place place;
  if (place.slice >= out.count)
    return;
  const auto [begin, end] = place.range(a.positions, a.rows);
  const int width = __reduce_max_sync(kWholeWarp, end - begin);
  const int lowest = __reduce_min_sync(kWholeWarp, begin < end ? a.coordinates[begin] : INT32_MAX);
  const int highest = __reduce_max_sync(kWholeWarp, begin < end ? a.coordinates[end - 1] : 0);
  const bool shaped = __all_sync(kWholeWarp, place.row < a.rows && out.shapes.isShared(place.row));
  const Columns columns = shaped                         ? Columns::Shaped
                          : highest - lowest < kNoOffset ? Columns::Narrow
                                                         : Columns::Wide;
  if (place.lane == 0) {
    out.slices[place.slice] = {0, 0, lowest, static_cast<std::int16_t>(width), columns};
    steps[place.slice] = std::int64_t{width} * static_cast<int>(columns) << 32 | width;
  }
}

__global__ void packColumns(CsrArrays<void, int> a, SliceArrays out, const std::int64_t* steps) {
  const Place place;
  if (place.slice >= out.count)
    return;
  Slice slice = out.slices[place.slice];
  slice.firstValueStep = static_cast<unsigned>(steps[place.slice]);
  slice.firstColumnStep = static_cast<unsigned>(steps[place.slice] >> 32);
  __syncwarp();
  if (place.lane == 0)
    out.slices[place.slice] = slice;
  if (slice.columns == Columns::Shaped)
    return;
  const auto [begin, end] = place.range(a.positions, a.rows);
  for (int step = 0; step < slice.width; ++step) {
    const int column = begin + step < end ? a.coordinates[begin + step] : kNoColumn;
    if (slice.columns == Columns::Wide)
      place.wideColumns(out.words, slice)[step * kWarpSize] = column;
    else
      *place.at(out.words, slice.firstColumnStep + step) =
          column == kNoColumn ? kNoOffset : column - slice.lowestColumn;
  }
}

template <typename T>
__global__ void packValues(CsrArrays<T, int> a, SliceArrays in, T* values) {
  const Place place;
  if (place.slice >= in.count)
    return;
  const Slice slice = in.slices[place.slice];
  const auto [begin, end] = place.range(a.positions, a.rows);
#pragma unroll 4
  for (int step = 0; step < slice.width; ++step)
    *place.at(values, slice.firstValueStep + step) =
        begin + step < end ? loadShared(a.values + begin + step) : T{};
}

/// Padding is a zero that meets no element of x, so an Inf or NaN there stays out of the sum.
template <bool kScales, typename T, typename ColumnAt>
__device__ SumOf<T> sumRow(const T* values, int width, const T* x, const TypedSpec<SumOf<T>>& spec,
                           ColumnAt columnAt) {
  SumOf<T> sum{};
#pragma unroll 1
  for (int first = 0; first < width; first += kBatch, values += kBatch * kWarpSize) {
    int columns[kBatch];
    T own[kBatch], gathered[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      own[i] = first + i < width ? loadOnce(values + i * kWarpSize) : T{};
      columns[i] = columnAt(first + i);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      gathered[i] = columns[i] != kNoColumn ? loadShared(x + columns[i]) : T{};
    if (kScales) {
      applyScale(spec.scaleA, own);
      applyScale(spec.scaleB, gathered);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      sum += widenedProduct(own[i], gathered[i]);
  }
  return sum;
}

template <typename T, bool kScales>
__global__ __launch_bounds__(kThreads, kScales ? 6 : 8) void multiplySlices(
    CsrArrays<void, int> a, SliceArrays in, const T* allValues, const T* x, SumOf<T>* y,
    TypedSpec<SumOf<T>> spec) {
  const Place place;
  if (place.row >= a.rows)
    return;
  const std::uint16_t shapeId = loadOnce(in.shapes.idOfRow + place.row);
  const Slice slice = loadShared(in.slices + place.slice);
  const T* values = place.at(allValues, slice.firstValueStep);
  const int width = slice.width;
  SumOf<T> sum;
  if (slice.columns == Columns::Shaped) {
    const RowShape shape = loadShared(in.shapes.shapes + shapeId);
    const int* model = a.coordinates + shape.firstEntry;
    const int shift = place.row - shape.row;
    sum = sumRow<kScales>(values, width, x, spec, [=](int step) {
      return step < shape.length ? loadShared(model + step) + shift : kNoColumn;
    });
  } else if (slice.columns == Columns::Narrow) {
    const std::uint16_t* offsets = place.at(in.words, slice.firstColumnStep);
    sum = sumRow<kScales>(values, width, x, spec, [=](int step) {
      const int offset = step < width ? loadOnce(offsets + step * kWarpSize) : kNoOffset;
      return offset != kNoOffset ? slice.lowestColumn + offset : kNoColumn;
    });
  } else {
    const int* columns = place.wideColumns(in.words, slice);
    sum = sumRow<kScales>(values, width, x, spec, [=](int step) {
      return step < width ? loadOnce(columns + step * kWarpSize) : kNoColumn;
    });
  }
  spec.finish(y[place.row], sum, place.row);
}

class Slices final : public Repacked {
public:
  Slices(Context& context, const CsrOperand& a)
      : count_(ceilDiv(a.rows, kWarpSize)),
        shapes_(context, a),
        slices_(context.allocate(count_ * sizeof(Slice))) {
    const CsrArrays<void, int> pattern(a);
    const DeviceMemory steps = allocateFilled(context, count_ + 1, sizeof(std::int64_t), 0);
    launch(context, describeSlices, grid(), pattern, arrays(), address<std::int64_t>(steps));
    context.device().kernels<StructureKernels>().scan(context, steps.get(), count_ + 1);
    const auto totals =
        context.readBack<std::int64_t>(steps.get().offsetBy(count_ * sizeof(std::int64_t)));
    words_ = context.allocate((totals >> 32) * kWarpSize * sizeof(std::uint16_t));
    values_ = context.allocate((totals & UINT32_MAX) * kWarpSize * sizeOf(a.type));
    launch(context, packColumns, grid(), pattern, arrays(), address<std::int64_t>(steps));
  }

  void copyValues(Context& context, const CsrOperand& a) override {
    visitTunedType(a.type, [&]<typename T>() {
      using Bits = BitsOf<T>;
      launch(context, packValues<Bits>, grid(), CsrArrays<Bits, int>(a), arrays(),
             address<Bits>(values_));
    });
  }

  void multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                const ProductSpec& spec) const override {
    visitTunedType(a.type, [&]<typename T>() {
      launch(context, spec.hasScales() ? multiplySlices<T, true> : multiplySlices<T, false>, grid(),
             CsrArrays<void, int>(a), arrays(), address<const T>(values_), address<const T>(x),
             address<SumOf<T>>(y), typedSpec<SumOf<T>>(context, spec));
    });
    // These blocks live so briefly that waiting to add up a dot product would cost more.
    finishAfterwards(context, {a.rows, 1, false, y, sumType(a.type)},
                     {.dotWith = spec.dotWith, .dot = spec.dot});
  }

private:
  Grid grid() const { return gridOver(count_ * kWarpSize, kThreads); }
  SliceArrays arrays() const {
    return {address<Slice>(slices_), count_, shapes_.arrays(), address<std::uint16_t>(words_)};
  }

  std::int64_t count_;
  RowShapes shapes_;
  DeviceMemory slices_, words_, values_;
};

}  // namespace

std::unique_ptr<Repacked> packSlices(Context& context, const CsrOperand& a) {
  return std::make_unique<Slices>(context, a);
}

}  // namespace spargo::cuda
