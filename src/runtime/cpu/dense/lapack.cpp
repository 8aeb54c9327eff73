#include "runtime/cpu/dense/lapack.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "runtime/cpu/address.h"
#include "runtime/cpu/dense/blas.h"

namespace spargo::cpu {
namespace {

using Index = std::int64_t;

const void* byReference(const int& number) { return &number; }
const void* byReference(const void* memory) { return memory; }
const void* byReference(DevicePtr memory) { return address<void>(memory); }

/// A routine of the Fortran interface, which takes everything by its address.
class Routine {
public:
  Routine(ElementType type, const std::string& name)
      : function_(lapackLibrary().function<void()>(
            symbolIn(lapackLibrary(), lapackLetter(type) + name + "_").c_str())) {}

  template <typename... Arguments>
  void operator()(const Arguments&... arguments) const {
    // The lengths of the one-letter strings come last. No routine has more than three.
    using Function = void(decltype(byReference(arguments))..., size_t, size_t, size_t);
    reinterpret_cast<Function*>(function_)(byReference(arguments)..., 1, 1, 1);
  }

private:
  void (*function_)();
};

/// An array that a routine first asks the length of.
class Work {
public:
  explicit Work(ElementType type) : type_(type) {}

  void* data() { return items_.data(); }
  /// -1 until `grow`, which makes a call the question.
  int length = -1;

  void grow() {
    const auto first = [&]<typename T>(T value) {
      std::memcpy(&value, data(), sizeof(T));
      return value;
    };
    if (type_ == ElementType::I32)
      length = first(0);
    else if (type_ == ElementType::F32 || type_ == ElementType::C32)
      length = static_cast<int>(std::nextafter(first(0.0F), HUGE_VALF));  // It may be rounded down.
    else
      length = static_cast<int>(first(0.0));
    items_.resize(1 + sizeOf(type_) * std::max(length, 0) / sizeof(Complex<double>));
  }

private:
  ElementType type_;
  std::vector<Complex<double>> items_{1};
};

/// Calls once to ask for the work arrays' lengths, and then for each matrix.
template <typename Call, typename... Works>
void forEachMatrix(const MatrixStack& stack, const Call& call, Works&... works) {
  if constexpr (sizeof...(works) > 0) {
    call(0);
    (works.grow(), ...);
  }
  for (Index matrix = 0; matrix < stack.count; ++matrix)
    call(matrix);
}

class Lapack : public FactorisationKernels {
public:
  void lu(Context&, Stack a, Stack pivots, Stack status) override {
    const Routine getrf(a.type, "getrf");
    forEachMatrix(
        a, [&](Index i) { getrf(a.rows, a.columns, a.at(i), a.rows, pivots.at(i), status.at(i)); });
  }

  void solveWithLu(Context&, Stack lu, Stack pivots, Stack b) override {
    const Routine getrs(lu.type, "getrs");
    int info = 0;
    forEachMatrix(lu, [&](Index i) {
      getrs("N", b.rows, b.columns, lu.at(i), b.rows, pivots.at(i), b.at(i), b.rows, &info);
    });
  }

  void solveWithTriangle(Context&, Stack a, bool lower, bool unitDiagonal, Stack b,
                         Stack status) override {
    const Routine trtrs(a.type, "trtrs");
    forEachMatrix(a, [&](Index i) {
      trtrs(lower ? "L" : "U", "N", unitDiagonal ? "U" : "N", b.rows, b.columns, a.at(i), b.rows,
            b.at(i), b.rows, status.at(i));
    });
  }

  void cholesky(Context&, Stack a, Stack status) override {
    const Routine potrf(a.type, "potrf");
    forEachMatrix(a, [&](Index i) { potrf("L", a.rows, a.at(i), a.rows, status.at(i)); });
  }

  void qr(Context&, Stack a, Stack scales) override {
    const Routine geqrf(a.type, "geqrf");
    Work work(a.type);
    int info = 0;
    const auto call = [&](Index i) {
      geqrf(a.rows, a.columns, a.at(i), a.rows, scales.at(i), work.data(), work.length, &info);
    };
    forEachMatrix(a, call, work);
  }

  void expandQ(Context&, Stack q, Stack scales) override {
    const Routine orgqr(q.type, isComplex(q.type) ? "ungqr" : "orgqr");
    Work work(q.type);
    int info = 0;
    const auto call = [&](Index i) {
      orgqr(q.rows, q.columns, scales.rows, q.at(i), q.rows, scales.at(i), work.data(), work.length,
            &info);
    };
    forEachMatrix(q, call, work);
  }

  void eigh(Context&, Stack a, Stack values, bool vectors, Stack status) override {
    const Routine syevd(a.type, isComplex(a.type) ? "heevd" : "syevd");
    Work work(a.type), reals(values.type), integers(ElementType::I32);
    const auto call = [&](Index i) {
      const auto with = [&](const auto&... realWork) {
        syevd(vectors ? "V" : "N", "L", a.rows, a.at(i), a.rows, values.at(i), work.data(),
              work.length, realWork..., integers.data(), integers.length, status.at(i));
      };
      isComplex(a.type) ? with(reals.data(), reals.length) : with();
    };
    forEachMatrix(a, call, work, reals, integers);
  }

  void eig(Context&, Stack a, Stack values, Stack vectors, Stack status) override {
    const Routine geev(a.type, "geev");
    Work work(a.type);
    std::vector<double> reals(2 * Index{a.rows});
    const auto call = [&](Index i) {
      geev("N", vectors.values ? "V" : "N", a.rows, a.at(i), a.rows, values.at(i), DevicePtr(), 1,
           vectors.at(i), a.rows, work.data(), work.length, reals.data(), status.at(i));
    };
    forEachMatrix(a, call, work);
  }

  void svd(Context&, Stack a, Stack values, Stack u, Stack vh, Stack status) override {
    const Routine gesdd(a.type, "gesdd");
    const char* job = !u.values ? "N" : (u.columns > a.columns ? "A" : "S");
    const Index m = a.rows, n = a.columns;
    Work work(a.type);
    const Index realsForVectors = u.values ? n * std::max(5 * n, 2 * m + 2 * n) : 0;
    std::vector<double> reals(isComplex(a.type) ? 7 * n + realsForVectors : 0);
    std::vector<int> integers(8 * n);
    const auto call = [&](Index i) {
      const auto with = [&](const auto&... realWork) {
        gesdd(job, a.rows, a.columns, a.at(i), a.rows, values.at(i), u.at(i), a.rows, vh.at(i),
              a.columns, work.data(), work.length, realWork..., integers.data(), status.at(i));
      };
      isComplex(a.type) ? with(reals.data()) : with();
    };
    forEachMatrix(a, call, work);
  }
};

}  // namespace

const SharedLibrary& lapackLibrary() {
  static const SharedLibrary library(
      "LAPACK (such as OpenBLAS)",
      {"libopenblas.so.0", "libflexiblas.so.3", "libscipy_openblas.so", "liblapack.so.3"});
  return library;
}

FactorisationKernels& factorisationKernels() {
  static Lapack kernels;
  return kernels;
}

}  // namespace spargo::cpu
