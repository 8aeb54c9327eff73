#include "runtime/ops/dense/factorisations.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "runtime/kernels/factorisations.h"
#include "runtime/ops/structure/convert.h"
#include "support/matrix_error.h"

namespace spargo {
namespace {

using enum ElementType;
using Index = std::int64_t;

ElementType realTypeOf(ElementType type) { return type == F32 || type == C32 ? F32 : F64; }

void requireCountable(Index rows, Index columns) {
  constexpr Index kMost = std::numeric_limits<int>::max();
  if (rows > kMost || columns > kMost || rows * columns > kMost)
    fail(ErrorKind::Unsupported, "a dense factorisation takes matrices of under 2^31 elements, ",
         "but this one needs ", rows, " x ", columns);
}

void requireStack(const Tensor& tensor, bool square) {
  require(!tensor.isSparse() && tensor.rank() == 3 && tensor.type() >= F32,
          "expected a dense stack of matrices in f32, f64 or complex, but got ", describe(tensor));
  require(!square || tensor.size(1) == tensor.size(2), "expected square matrices, but got ",
          describe(tensor));
  requireCountable(tensor.size(1), tensor.size(2));
}

Tensor turned(Context& context, const Tensor& stack) {
  if (stack.size(1) <= 1 || stack.size(2) <= 1 || stack.size(0) == 0)
    return {stack.type(), {stack.size(0), stack.size(2), stack.size(1)}, stack.values()};
  return transpose(context, stack, std::array<std::int32_t, 3>{0, 2, 1}, Format::dense());
}

/// A tensor that kernels may write. They see each of its matrices transposed.
struct Workspace {
  Workspace(Context& context, Tensor source, Access access) : tensor(std::move(source)) {
    const Index rows = tensor.shape().back(), columns = tensor.rank() == 3 ? tensor.size(1) : 1;
    requireCountable(rows, columns);
    stack = {tensor.type(), tensor.ownValues(context, access).device(context, access),
             tensor.size(0), static_cast<int>(rows), static_cast<int>(columns)};
  }

  Tensor tensor;
  MatrixStack stack;
};

class Factoriser {
public:
  Factoriser(Context& context, const Tensor& matrices)
      : context_(context),
        matrices_(matrices),
        count_(matrices.size(0)),
        rows_(matrices.size(1)),
        columns_(matrices.size(2)),
        least_(std::min(rows_, columns_)),
        status_(make(I32, {count_, 1})) {
    if (count_ > 0)
      context.queue().setBytes(status_.stack.values, 0, count_ * sizeOf(I32));
  }

  std::vector<Tensor> lu() {
    const Workspace a = copyOf(matrices_), pivots = make(I32, {count_, least_});
    run(&FactorisationKernels::lu, a.stack, pivots.stack, status_.stack);
    return {turned(context_, a.tensor), pivots.tensor};
  }

  Tensor solve(const Tensor& rightSides) {
    const Workspace a = copyOf(matrices_), b = copyOf(rightSides);
    const Workspace pivots = make(I32, {count_, least_});
    run(&FactorisationKernels::lu, a.stack, pivots.stack, status_.stack);
    if (b.stack.columns > 0)
      run(&FactorisationKernels::solveWithLu, a.stack, pivots.stack, b.stack);
    check("Singular matrix");
    return turned(context_, b.tensor);
  }

  Tensor solveWithTriangle(const Tensor& rightSides, bool lower, bool unitDiagonal) {
    const Workspace a = copyOf(matrices_), b = copyOf(rightSides);
    if (b.stack.columns > 0)
      run(&FactorisationKernels::solveWithTriangle, a.stack, lower, unitDiagonal, b.stack,
          status_.stack);
    check("Singular matrix");
    return turned(context_, b.tensor);
  }

  std::vector<Tensor> cholesky() {
    const Workspace a = copyOf(matrices_);
    run(&FactorisationKernels::cholesky, a.stack, status_.stack);
    check("Matrix is not positive definite");
    return {turned(context_, a.tensor)};
  }

  std::vector<Tensor> qr(bool vectors, bool complete) {
    const Workspace a = copyOf(matrices_), scales = make(matrices_.type(), {count_, least_});
    run(&FactorisationKernels::qr, a.stack, scales.stack);
    if (!vectors)
      return {turned(context_, a.tensor)};
    const Workspace q = make(matrices_.type(), {count_, complete ? rows_ : least_, rows_});
    const std::size_t bytes = std::min(a.stack.bytesEach(), q.stack.bytesEach());
    for (Index matrix = 0; matrix < count_ && bytes > 0; ++matrix)
      context_.queue().copy(q.stack.at(matrix), a.stack.at(matrix), bytes);
    run(&FactorisationKernels::expandQ, q.stack, scales.stack);
    return {turned(context_, a.tensor), turned(context_, q.tensor)};
  }

  std::vector<Tensor> eigh(bool vectors) {
    requireCountableWorkspace();
    const Workspace a = copyOf(matrices_), values = make(realTypeOf(a.stack.type), {count_, rows_});
    run(&FactorisationKernels::eigh, a.stack, values.stack, vectors, status_.stack);
    check("Eigenvalues did not converge");
    return {values.tensor, vectors ? turned(context_, a.tensor) : a.tensor};
  }

  std::vector<Tensor> eig(bool vectors) {
    require(isComplex(matrices_.type()), "eig takes complex matrices, but got ",
            describe(matrices_));
    const Workspace a = copyOf(matrices_), values = make(a.stack.type, {count_, rows_});
    const Workspace right = make(a.stack.type, {vectors ? count_ : 0, rows_, rows_});
    run(&FactorisationKernels::eig, a.stack, values.stack, right.stack, status_.stack);
    check("Eigenvalues did not converge");
    return {values.tensor, turned(context_, right.tensor)};
  }

  std::vector<Tensor> svd(bool vectors, bool complete) {
    requireCountableWorkspace();
    // Kernels take a wide matrix as it lies, which is its transpose, and so swap its two factors.
    const bool isWide = rows_ <= columns_;
    const Workspace a = isWide ? Workspace(context_, matrices_, Access::Update) : copyOf(matrices_);
    const Index wanted = vectors ? count_ : 0, most = std::max(rows_, columns_);
    const Workspace values = make(realTypeOf(a.stack.type), {count_, least_});
    const Workspace u = make(a.stack.type, {wanted, complete && vectors ? most : least_, most});
    const Workspace vh = make(a.stack.type, {wanted, least_, least_});
    run(&FactorisationKernels::svd, a.stack, values.stack, u.stack, vh.stack, status_.stack);
    check("SVD did not converge");
    if (isWide)
      return {values.tensor, vh.tensor, u.tensor};
    return {values.tensor, turned(context_, u.tensor), turned(context_, vh.tensor)};
  }

private:
  Workspace make(ElementType type, Shape shape) {
    return {context_, Tensor(type, std::move(shape)), Access::Overwrite};
  }

  Workspace copyOf(const Tensor& stack) {
    return {context_, turned(context_, stack), Access::Update};
  }

  template <typename Kernel, typename... Arguments>
  void run(Kernel kernel, const Arguments&... arguments) {
    if (count_ == 0 || least_ == 0)
      return;
    (context_.device().kernels<FactorisationKernels>().*kernel)(context_, arguments...);
    ++context_.stats().launches;
  }

  /// LAPACK counts up to five such squares in an int.
  void requireCountableWorkspace() const {
    constexpr Index kMost = 20'000;
    if (least_ > kMost)
      fail(ErrorKind::Unsupported, "eigh and svd find up to ", kMost, " values, but not ", least_);
  }

  void check(const char* problem) {
    if (count_ == 0)
      return;
    std::vector<std::int32_t> status(count_);
    context_.queue().download(status.data(), status_.stack.values, count_ * sizeOf(I32),
                              TransferMode::RegularDma);
    const auto bad = std::ranges::find_if(status, [](std::int32_t info) { return info != 0; });
    if (bad != status.end())
      throw MatrixError(count_ == 1 ? problem
                                    : concat(problem, " (number ", bad - status.begin(), ")"));
  }

  Context& context_;
  const Tensor& matrices_;
  Index count_, rows_, columns_, least_;
  Workspace status_;
};

}  // namespace

std::vector<Tensor> decompose(Context& context, const Tensor& matrices, Decomposition method,
                              bool valuesOnly, bool complete) {
  using enum Decomposition;
  requireStack(matrices, /*square=*/method != Lu && method != Qr && method != Svd);
  require(!complete || valuesOnly || std::min(matrices.size(1), matrices.size(2)) > 0,
          "matrices without elements have no complete factors");
  Factoriser factoriser(context, matrices);
  std::vector<Tensor> results;
  switch (method) {
  case Lu: results = factoriser.lu(); break;
  case Cholesky: results = factoriser.cholesky(); break;
  case Qr: results = factoriser.qr(!valuesOnly, complete); break;
  case Eigh: results = factoriser.eigh(!valuesOnly); break;
  case Eig: results = factoriser.eig(!valuesOnly); break;
  case Svd: results = factoriser.svd(!valuesOnly, complete); break;
  }
  if (valuesOnly)
    results.erase(results.begin() + 1, results.end());
  return results;
}

Tensor denseSolve(Context& context, const Tensor& a, const Tensor& b, bool lower, bool upper,
                  bool unitDiagonal) {
  requireStack(a, /*square=*/true);
  requireStack(b, /*square=*/false);
  require(a.type() == b.type() && a.size(0) == b.size(0) && a.size(1) == b.size(1), "matrices of ",
          describe(a), " cannot have right-hand sides of ", describe(b));
  require(lower != upper || !(lower || unitDiagonal), "name one triangle, lower or upper");
  Factoriser factoriser(context, a);
  return lower || upper ? factoriser.solveWithTriangle(b, lower, unitDiagonal)
                        : factoriser.solve(b);
}

}  // namespace spargo
