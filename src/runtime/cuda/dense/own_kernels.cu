#include "runtime/cuda/dense/own_kernels.h"
#include "runtime/cuda/launch.cuh"

namespace spargo::cuda {
namespace {

using Index = std::int64_t;

constexpr int kSide = 16;  ///< Threads along each side of a tile.
constexpr int kThreads = kSide * kSide;
constexpr int kPerThread = 4;  ///< Results of a thread along each side.
constexpr int kTile = kSide * kPerThread;
constexpr int kDepth = 16;

/// A factor whose lines are the rows of a or the columns of b.
template <typename T>
struct Lines {
  explicit Lines(const DenseOperand& matrix)
      : values(address<T>(matrix.values)),
        count(matrix.rows),
        depth(matrix.columns),
        lineStride(matrix.rowStride()),
        depthStride(matrix.columnStride()) {}

  /// Neighbouring threads read neighbouring elements in either layout. The rest becomes zero.
  __device__ void stage(T (&tile)[kDepth][kTile + 1], Index firstLine, Index firstDepth) const {
#pragma unroll
    for (int round = 0; round < kDepth * kTile / kThreads; ++round) {
      const int item = round * kThreads + threadIdx.x;
      const int line = lineStride == 1 ? item % kTile : item / kDepth;
      const int p = lineStride == 1 ? item / kTile : item % kDepth;
      const bool inside = firstLine + line < count && firstDepth + p < depth;
      tile[p][line] =
          inside ? values[(firstLine + line) * lineStride + (firstDepth + p) * depthStride] : T{};
    }
  }

  const T* values;
  Index count, depth, lineStride, depthStride;
};

template <typename T>
__global__ void __launch_bounds__(kThreads)
    multiplyTiles(Lines<T> a, Lines<T> b, T* c, TypedSpec<T> scaling) {
  __shared__ T left[kDepth][kTile + 1], right[kDepth][kTile + 1];
  const Index tilesDown = ceilDiv(a.count, kTile);
  const Index top = blockIdx.x % tilesDown * kTile, first = blockIdx.x / tilesDown * kTile;
  const int row = threadIdx.x % kSide, column = threadIdx.x / kSide;
  T sums[kPerThread * kPerThread] = {};
  for (Index done = 0; done < a.depth; done += kDepth) {
    a.stage(left, top, done);
    b.stage(right, first, done);
    __syncthreads();
#pragma unroll 2
    for (int p = 0; p < kDepth; ++p) {
#pragma unroll
      for (int s = 0; s < kPerThread * kPerThread; ++s)
        sums[s] +=
            left[p][row + s % kPerThread * kSide] * right[p][column + s / kPerThread * kSide];
    }
    __syncthreads();
  }
#pragma unroll
  for (int s = 0; s < kPerThread * kPerThread; ++s) {
    const Index i = top + row + s % kPerThread * kSide, j = first + column + s / kPerThread * kSide;
    if (i < a.count && j < b.count)
      scaling.store(c[j * a.count + i], sums[s]);
  }
}

template <typename T>
__global__ void enterSums(const T* sums, Index sumsLeading, T* c, Index leading, Index count,
                          TypedSpec<T> scaling) {
  if (const Index i = Index{blockIdx.x} * kThreads + threadIdx.x; i < count)
    scaling.store(c[i], sums[i / leading * sumsLeading + i % leading]);
}

}  // namespace

void tiledGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
               const DenseOperand& c, const ProductSpec& call) {
  const Grid grid{ceilDiv(c.rows, kTile) * ceilDiv(c.columns, kTile), kThreads};
  visitWrappingSumType(c.type, [&]<typename T>() {
    launch(context, multiplyTiles<T>, grid, Lines<T>(a), Lines<T>(b.transposed()),
           address<T>(c.values), TypedSpec<T>(call));
  });
}

void accumulate(Context& context, const DenseOperand& sums, const DenseOperand& c,
                const ProductSpec& call) {
  const Index count = c.rows * c.columns;
  visitWrappingSumType(c.type, [&]<typename T>() {
    launch(context, enterSums<T>, {ceilDiv(count, kThreads), kThreads}, address<T>(sums.values),
           leadingSize(sums), address<T>(c.values), leadingSize(c), count, TypedSpec<T>(call));
  });
}

}  // namespace spargo::cuda
