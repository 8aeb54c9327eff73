#include "runtime/cpu/dense/blas.h"

#include <array>
#include <limits>
#include <vector>

#include "runtime/cpu/address.h"

namespace spargo::cpu {
namespace {

/// The Fortran interface, which every BLAS has. The last two are the lengths of the strings.
template <typename T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t,
                  std::size_t);

template <typename T>
void callGemm(const char* name, const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
              const ProductSpec& call) {
  static auto* const gemm = blasLibrary().function<Gemm<T>>(symbolIn(blasLibrary(), name).c_str());
  const auto narrow = [](auto... sizes) { return std::array{static_cast<int>(sizes)...}; };
  const auto [m, n, k] = narrow(c.rows, c.columns, a.columns);
  const auto [leadingA, leadingB] = narrow(leadingSize(a), leadingSize(b));
  const TypedSpec<T> scaling(call);
  const auto run = [&](const T& alpha, const T& beta, T* out) {
    gemm(a.columnMajor ? "N" : "T", b.columnMajor ? "N" : "T", &m, &n, &k, &alpha,
         address<T>(a.values), &leadingA, address<T>(b.values), &leadingB, &beta, out, &m, 1, 1);
  };
  T* out = address<T>(c.values);
  if (call.alpha.isOne())
    return run(scaling.alpha, scaling.beta, out);
  // A BLAS may apply alpha to a factor, where it can overflow or underflow.
  std::vector<T> sums(c.rows * c.columns);
  run(Scalar(1).as<T>(), T{}, sums.data());
  for (const T& sum : sums)
    scaling.store(*out++, sum);
}

}  // namespace

const SharedLibrary& blasLibrary() {
  // Not libblas.so.3: unless it is one of these, it is the reference, which is slower than our own.
  static const SharedLibrary library(
      "BLAS", {"libopenblas.so.0", "libflexiblas.so.3", "libblis.so.4", "libscipy_openblas.so"});
  return library;
}

std::string symbolIn(const SharedLibrary& library, const std::string& name) {
  return library.status().ends_with("libscipy_openblas.so") ? "scipy_" + name : name;
}

std::string blasObstacle(ElementType input, std::int64_t largestSize) {
  if (input < ElementType::F32)
    return concat("BLAS lacks ", input);
  if (largestSize > std::numeric_limits<int>::max())
    return "BLAS takes sizes below 2^31";
  return blasLibrary().isLoaded() ? "" : "no BLAS was found";
}

void blasGemm(const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
              const ProductSpec& call) {
  switch (a.type) {
  case ElementType::F32: return callGemm<float>("sgemm_", a, b, c, call);
  case ElementType::F64: return callGemm<double>("dgemm_", a, b, c, call);
  case ElementType::C32: return callGemm<Complex<float>>("cgemm_", a, b, c, call);
  case ElementType::C64: return callGemm<Complex<double>>("zgemm_", a, b, c, call);
  default: fail(ErrorKind::Internal, "BLAS lacks ", a.type);
  }
}

}  // namespace spargo::cpu
