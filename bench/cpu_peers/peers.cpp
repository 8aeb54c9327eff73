// Spargo, Eigen and stock MLIR behind one C interface, so that compare.py can time them beside
// SciPy, in one process and on the same arrays.
#include <Eigen/SparseCore>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <optional>

#include "bench/matrices.h"
#include "bench/timing.h"
#include "runtime/ops/products/products.h"

namespace spargo::bench {
namespace {

using Size = std::int64_t;

/// MLIR's descriptor of a contiguous buffer.
template <int kRank>
struct MemRef {
  const void *allocated, *aligned;
  Size offset, sizes[kRank], strides[kRank];
};

MemRef<1> memRef(const void* data, Size size) { return {data, data, 0, {size}, {1}}; }
MemRef<2> memRef(const void* data, Size rows, Size columns) {
  return {data, data, 0, {rows, columns}, {columns, 1}};
}

/// The result; positions, coordinates and values; their five sizes; the operand and the output.
using StockFunction = void(void*, void*, void*, void*, Size, Size, Size, Size, Size, void*, void*);
extern "C" StockFunction _mlir_ciface_scalar_spmv, _mlir_ciface_scalar_spmm,
    _mlir_ciface_vector_spmv, _mlir_ciface_vector_spmm;

enum class Peer { Spargo, Eigen, StockScalar, StockVector };

/// out = a b, in f64 if `width` is 1 and otherwise in f32. All is row-major.
struct Problem {
  const Matrix* a;
  void *values, *b, *out;
  Size width;
};

double timeSpargo(Context& context, const Problem& problem) {
  const Matrix& matrix = *problem.a;
  const bool isVector = problem.width == 1;
  const ElementType type = isVector ? ElementType::F64 : ElementType::F32;
  const auto over = [&](void* data, Size count) {
    return Buffer::overHost(data, count * sizeOf(type), nullptr);
  };
  const auto dense = [&](void* data, Size rows) {
    return Tensor(type, isVector ? Shape{rows} : Shape{rows, problem.width},
                  over(data, rows * problem.width));
  };
  const Tensor a(type, matrix.pattern, over(problem.values, matrix.entries()));
  const Tensor b = dense(problem.b, matrix.columns());
  Tensor out = dense(problem.out, matrix.rows());
  return medianMicroseconds(context, [&] {
    out = (isVector ? spmv : spmm)(context, {a}, {b}, std::move(out), {.readsOutput = false});
  });
}

template <typename Dense>
double timeEigen(Context& context, const Problem& problem) {
  using T = typename Dense::Scalar;
  const Matrix& matrix = *problem.a;
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>> a(
      matrix.rows(), matrix.columns(), matrix.entries(), matrix.positions().data(),
      matrix.coordinates().data(), static_cast<const T*>(problem.values));
  const Eigen::Map<const Dense> b(static_cast<const T*>(problem.b), a.cols(), problem.width);
  Eigen::Map<Dense> out(static_cast<T*>(problem.out), a.rows(), problem.width);
  return medianMicroseconds(context, [&] { out.noalias() = a * b; });
}

/// Stock code adds to its output. The zeroing that makes its result comparable is not timed.
template <int kRank>
double timeStock(Context& context, const Problem& problem, StockFunction& function, MemRef<kRank> b,
                 MemRef<kRank> out) {
  const Matrix& a = *problem.a;
  MemRef<1> positions = memRef(a.positions().data(), a.rows() + 1);
  MemRef<1> coordinates = memRef(a.coordinates().data(), a.entries());
  MemRef<1> values = memRef(problem.values, a.entries());
  MemRef<kRank> result{};
  const auto call = [&] {
    function(&result, &positions, &coordinates, &values, a.rows(), a.columns(), a.rows() + 1,
             a.entries(), a.entries(), &b, &out);
  };
  const double time = medianMicroseconds(context, call);
  std::memset(problem.out, 0, a.rows() * problem.width * (kRank == 1 ? 8 : 4));
  call();
  return time;
}

double timePeer(Peer peer, const Problem& problem) {
  using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Context context(openDevice("cpu"));
  const Size rows = problem.a->rows(), columns = problem.a->columns(), width = problem.width;
  if (peer == Peer::Spargo)
    return timeSpargo(context, problem);
  if (peer == Peer::Eigen)
    return (width == 1 ? timeEigen<Eigen::VectorXd> : timeEigen<RowMajor>)(context, problem);
  const bool scalar = peer == Peer::StockScalar;
  if (width == 1)
    return timeStock(context, problem, scalar ? _mlir_ciface_scalar_spmv : _mlir_ciface_vector_spmv,
                     memRef(problem.b, columns), memRef(problem.out, rows));
  return timeStock(context, problem, scalar ? _mlir_ciface_scalar_spmm : _mlir_ciface_vector_spmm,
                   memRef(problem.b, columns, width), memRef(problem.out, rows, width));
}

std::optional<Matrix> current;

}  // namespace

extern "C" {

/// Makes the matrix current. `description` gets its rows, columns and entries, and the addresses of
/// its positions and coordinates. False after printing an error.
bool spargoPeersLoad(const char* name, Size* description) try {
  current = loadMatrix(name);
  for (const Size item : {current->rows(), current->columns(), current->entries(),
                          reinterpret_cast<Size>(current->positions().data()),
                          reinterpret_cast<Size>(current->coordinates().data())})
    *description++ = item;
  return true;
} catch (const Error& error) {
  std::cerr << "error: " << error.what() << "\n";
  return false;
}

/// The peer's median time in microseconds on the current matrix. Leaves its result in `out`.
double spargoPeersTime(int peer, void* values, void* b, void* out, Size width) {
  return timePeer(static_cast<Peer>(peer), {&current.value(), values, b, out, width});
}
}

}  // namespace spargo::bench
