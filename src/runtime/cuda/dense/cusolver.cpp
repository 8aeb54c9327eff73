#include "runtime/cuda/dense/cusolver.h"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/dense/cusolver_call.h"
#include "runtime/cuda/dense/stacks.h"
#include "runtime/cuda/vendor.h"

namespace spargo::cuda {
namespace {

using Index = std::int64_t;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

/// Batched routines give a matrix one block of threads at most, so they suit small ones.
bool suitsBatch(const MatrixStack& a, int largest = 128) {
  return a.count > 1 && a.rows == a.columns && a.rows <= largest;
}

/// Calls `run(first, count)` for parts of the stack that fit every dimension of a grid.
template <typename Run>
void inBatches(const MatrixStack& a, const Run& run) {
  constexpr Index kMost = 65535;
  for (Index first = 0; first < a.count; first += kMost)
    run(first, static_cast<int>(std::min(kMost, a.count - first)));
}

DevicePtr from(const DeviceMemory& addresses, Index first) {
  return addresses.get().offsetBy(first * sizeof(void*));
}

DeviceMemory workFor(Context& context, const MatrixStack& a, int length) {
  if (length < 0)
    fail(ErrorKind::Unsupported, "cuSOLVER cannot count the workspace for matrices of ", a.rows,
         " x ", a.columns);
  return context.allocate(std::max(length, 1) * sizeOf(a.type));
}

cusolverEigMode_t modeFor(bool vectors) {
  return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

class Cusolver : public FactorisationKernels {
public:
  void lu(Context& context, Stack a, Stack pivots, Stack status) override {
    if (suitsBatch(a)) {
      const DeviceMemory matrices = addressesOf(context, a);
      const CublasHandle blas(context);
      return inBatches(a, [&](Index i, int count) {
        SPARGO_TYPED(cublasDgetrfBatched, a.type, blas.get(), a.rows, from(matrices, i), a.rows,
                     pivots.at(i), status.at(i), count);
      });
    }
    const CusolverHandle solver(context);
    int length = 0;
    SPARGO_TYPED(cusolverDnDgetrf_bufferSize, a.type, solver.get(), a.rows, a.columns, a.values,
                 a.rows, &length);
    const DeviceMemory work = workFor(context, a, length);
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cusolverDnDgetrf, a.type, solver.get(), a.rows, a.columns, a.at(i), a.rows,
                   work.get(), pivots.at(i), status.at(i));
  }

  void solveWithLu(Context& context, Stack lu, Stack pivots, Stack b) override {
    if (suitsBatch(lu)) {
      const DeviceMemory matrices = addressesOf(context, lu), sides = addressesOf(context, b);
      const CublasHandle blas(context);
      int info = 0;
      return inBatches(lu, [&](Index i, int count) {
        SPARGO_TYPED(cublasDgetrsBatched, b.type, blas.get(), CUBLAS_OP_N, b.rows, b.columns,
                     from(matrices, i), b.rows, pivots.at(i), from(sides, i), b.rows, &info, count);
      });
    }
    const DeviceMemory info = context.allocate(sizeof(int));
    const CusolverHandle solver(context);
    for (Index i = 0; i < b.count; ++i)
      SPARGO_TYPED(cusolverDnDgetrs, b.type, solver.get(), CUBLAS_OP_N, b.rows, b.columns, lu.at(i),
                   b.rows, pivots.at(i), b.at(i), b.rows, info.get());
  }

  void solveWithTriangle(Context& context, Stack a, bool lower, bool unitDiagonal, Stack b,
                         Stack status) override {
    if (!unitDiagonal)
      markZeroDiagonals(context, a, status);
    alignas(Complex<double>) std::array<double, 2> one{};
    visitType(a.type, [&]<typename T>() { new (one.data()) T(numericCast<T>(1)); });
    const cublasFillMode_t triangle = lower ? kLower : CUBLAS_FILL_MODE_UPPER;
    const cublasDiagType_t diagonal = unitDiagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    if (suitsBatch(a)) {
      const DeviceMemory matrices = addressesOf(context, a), sides = addressesOf(context, b);
      const CublasHandle blas(context);
      return inBatches(a, [&](Index i, int count) {
        SPARGO_TYPED(cublasDtrsmBatched, a.type, blas.get(), CUBLAS_SIDE_LEFT, triangle,
                     CUBLAS_OP_N, diagonal, b.rows, b.columns, one.data(), from(matrices, i),
                     b.rows, from(sides, i), b.rows, count);
      });
    }
    const CublasHandle blas(context);
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cublasDtrsm_v2, a.type, blas.get(), CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N,
                   diagonal, b.rows, b.columns, one.data(), a.at(i), b.rows, b.at(i), b.rows);
  }

  void cholesky(Context& context, Stack a, Stack status) override {
    if (suitsBatch(a)) {
      const DeviceMemory matrices = addressesOf(context, a);
      const CusolverHandle solver(context);
      return inBatches(a, [&](Index i, int count) {
        SPARGO_TYPED(cusolverDnDpotrfBatched, a.type, solver.get(), kLower, a.rows,
                     from(matrices, i), a.rows, status.at(i), count);
      });
    }
    const CusolverHandle solver(context);
    int length = 0;
    SPARGO_TYPED(cusolverDnDpotrf_bufferSize, a.type, solver.get(), kLower, a.rows, a.values,
                 a.rows, &length);
    const DeviceMemory work = workFor(context, a, length);
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cusolverDnDpotrf, a.type, solver.get(), kLower, a.rows, a.at(i), a.rows,
                   work.get(), length, status.at(i));
  }

  void qr(Context& context, Stack a, Stack scales) override {
    const CusolverHandle solver(context);
    int length = 0;
    SPARGO_TYPED(cusolverDnDgeqrf_bufferSize, a.type, solver.get(), a.rows, a.columns, a.values,
                 a.rows, &length);
    const DeviceMemory work = workFor(context, a, length), info = context.allocate(sizeof(int));
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cusolverDnDgeqrf, a.type, solver.get(), a.rows, a.columns, a.at(i), a.rows,
                   scales.at(i), work.get(), length, info.get());
  }

  void expandQ(Context& context, Stack q, Stack scales) override {
    const CusolverHandle solver(context);
    int length = 0;
    SPARGO_TYPED(cusolverDnDorgqr_bufferSize, q.type, solver.get(), q.rows, q.columns, scales.rows,
                 q.values, q.rows, scales.values, &length);
    const DeviceMemory work = workFor(context, q, length), info = context.allocate(sizeof(int));
    for (Index i = 0; i < q.count; ++i)
      SPARGO_TYPED(cusolverDnDorgqr, q.type, solver.get(), q.rows, q.columns, scales.rows, q.at(i),
                   q.rows, scales.at(i), work.get(), length, info.get());
  }

  void eigh(Context& context, Stack a, Stack values, bool vectors, Stack status) override {
    const CusolverHandle solver(context);
    int length = 0;
    if (suitsBatch(a, /*largest=*/32))
      return inBatches(a, [&](Index i, int count) {
        SPARGO_TYPED(cusolverDnDsyevjBatched_bufferSize, a.type, solver.get(), modeFor(vectors),
                     kLower, a.rows, a.at(i), a.rows, values.at(i), &length,
                     solver.jacobiParameters(), count);
        const DeviceMemory work = workFor(context, a, length);
        SPARGO_TYPED(cusolverDnDsyevjBatched, a.type, solver.get(), modeFor(vectors), kLower,
                     a.rows, a.at(i), a.rows, values.at(i), work.get(), length, status.at(i),
                     solver.jacobiParameters(), count);
      });
    SPARGO_TYPED(cusolverDnDsyevd_bufferSize, a.type, solver.get(), modeFor(vectors), kLower,
                 a.rows, a.values, a.rows, values.values, &length);
    const DeviceMemory work = workFor(context, a, length);
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cusolverDnDsyevd, a.type, solver.get(), modeFor(vectors), kLower, a.rows,
                   a.at(i), a.rows, values.at(i), work.get(), length, status.at(i));
  }

  void eig(Context& context, Stack a, Stack values, Stack vectors, Stack status) override {
    const CusolverHandle solver(context);
    const cudaDataType type = vendorType(a.type).value();
    const cusolverEigMode_t left = modeFor(false), right = modeFor(vectors.count > 0);
    std::size_t deviceBytes = 0, hostBytes = 0;
    SPARGO_CUSOLVER(cusolverDnXgeev_bufferSize, solver.get(), solver.parameters(), left, right,
                    a.rows, type, address<void>(a.values), a.rows, type,
                    address<void>(values.values), type, nullptr, a.rows, type,
                    address<void>(vectors.values), a.rows, type, &deviceBytes, &hostBytes);
    const DeviceMemory work = context.allocate(deviceBytes);
    std::vector<std::byte> hostWork(hostBytes);
    for (Index i = 0; i < a.count; ++i) {
      SPARGO_CUSOLVER(cusolverDnXgeev, solver.get(), solver.parameters(), left, right, a.rows, type,
                      address<void>(a.at(i)), a.rows, type, address<void>(values.at(i)), type,
                      nullptr, a.rows, type, address<void>(vectors.at(i)), a.rows, type,
                      address<void>(work), deviceBytes, hostWork.data(), hostBytes,
                      address<int>(status.at(i)));
      context.queue().synchronize();  // Until then it may use the host's workspace.
    }
  }

  void svd(Context& context, Stack a, Stack values, Stack u, Stack vh, Stack status) override {
    const CusolverHandle solver(context);
    const signed char job = !u.values ? 'N' : (u.columns > a.columns ? 'A' : 'S');
    int length = 0;
    SPARGO_TYPED(cusolverDnDgesvd_bufferSize, a.type, solver.get(), a.rows, a.columns, &length);
    const DeviceMemory work = workFor(context, a, length);
    const DeviceMemory unconverged = context.allocate(values.bytesEach());
    for (Index i = 0; i < a.count; ++i)
      SPARGO_TYPED(cusolverDnDgesvd, a.type, solver.get(), job, job, a.rows, a.columns, a.at(i),
                   a.rows, values.at(i), u.at(i), a.rows, vh.at(i), a.columns, work.get(), length,
                   unconverged.get(), status.at(i));
  }
};

}  // namespace

FactorisationKernels& factorisationKernels() {
  static Cusolver kernels;
  return kernels;
}

}  // namespace spargo::cuda
