#include "runtime/ops/solve/solve.h"

#include <string_view>

#include "runtime/core/capture.h"
#include "runtime/kernels/solve.h"
#include "runtime/ops/structure/csr_view.h"
#include "support/matrix_error.h"

namespace spargo {
namespace {

SolveKernels& kernelsOf(Context& context) { return context.device().kernels<SolveKernels>(); }

void requireSquare(std::string_view name, const Tensor& matrix) {
  if (!matrix.isSparse() || matrix.rank() != 2 || matrix.size(0) != matrix.size(1))
    fail(ErrorKind::InvalidInput, name, ": expected a square sparse matrix, but got ",
         describe(matrix));
}

void requireSystem(std::string_view name, const Tensor& matrix) {
  requireSquare(name, matrix);
  require(matrix.type() >= ElementType::F32, name,
          ": the elements must be f32, f64 or their complex types, not ", matrix.type());
}

[[noreturn]] void failAtPivot(std::string_view name, std::int64_t row, std::string_view fault) {
  throw MatrixError(concat(name, ": the pivot of row ", row, " (from 0) is ", fault));
}

/// The values of a pattern that were last found to have no zero on the diagonal.
struct SoundPivots {
  std::uint64_t version;
};

void requirePivots(Context& context, const Tensor& csr) {
  // What a captured graph computes is not there to be looked at.
  if (csr.values()->isReplayed() && Capture::underWay())
    return;
  const OutsideCapture outside;
  const CsrOperand matrix = csrOperand(context, csr);
  const auto sound = matrix.plans->find<SoundPivots>();
  if (sound && sound->version == matrix.valuesVersion)
    return;
  if (const auto row = kernelsOf(context).findZeroPivot(context, matrix)) {
    const auto missing =
        kernelsOf(context).findZeroPivot(context, csrOperand(context, *csr.pattern()));
    failAtPivot("triangular_solve", *row, missing == row ? "missing" : "zero");
  }
  matrix.plans->put(std::make_shared<SoundPivots>(SoundPivots{matrix.valuesVersion}));
}

Tensor factorise(Context& context, std::string_view name, const Tensor& matrix, bool cholesky) {
  requireSystem(name, matrix);
  if (matrix.size(0) == 0)
    return matrix;
  const Tensor csr = asCsr(context, matrix, /*transposed=*/false, matrix.type());
  if (const auto row =
          kernelsOf(context).findZeroPivot(context, csrOperand(context, *csr.pattern())))
    failAtPivot(name, *row, "missing");

  const Tensor factors(csr.type(), csr.pattern());
  FactorOperands operands{.matrix = csrOperand(context, csr), .cholesky = cholesky};
  operands.transposed = operands.matrix;
  if (!cholesky) {
    // The pattern keeps its view.
    const CsrView columns = csrView(context, csr.pattern(), /*transposed=*/true);
    operands.transposed = csrOperand(context, *columns.pattern);
    if (columns.sources)
      operands.sources = columns.sources->device(context, Access::Read);
  }
  operands.factors = factors.values()->device(context, Access::Overwrite);
  kernelsOf(context).factorise(context, operands);
  if (const auto row = kernelsOf(context).findZeroPivot(context, csrOperand(context, factors)))
    failAtPivot(name, *row, cholesky ? "not positive" : "zero");
  return fromCsr(context, factors, matrix.pattern(), /*transposed=*/false);
}

Tensor label(Context& context, std::string_view name, const Tensor& graph,
             void (SolveKernels::*kernel)(Context&, const CsrOperand&, DevicePtr)) {
  requireSquare(name, graph);
  Tensor labels(ElementType::I64, Shape{graph.size(0)});
  if (graph.size(0) == 0)
    return labels;
  const PatternRef csr = csrView(context, graph.pattern(), /*transposed=*/false).pattern;
  const CsrOperand operand = csrOperand(context, *csr);
  const DevicePtr out = labels.values()->device(context, Access::Overwrite);
  (kernelsOf(context).*kernel)(context, operand, out);
  return labels;
}

}  // namespace

Tensor triangularSolve(Context& context, const Tensor& matrix, const Tensor& rhs, bool upper,
                       bool unitDiagonal, bool transpose, bool conjugate) {
  requireSystem("triangular_solve", matrix);
  if (rhs.isSparse() || rhs.rank() < 1 || rhs.rank() > 2 || rhs.size(0) != matrix.size(0) ||
      rhs.type() != matrix.type())
    fail(ErrorKind::InvalidInput, "triangular_solve: the matrix is ", describe(matrix),
         ", so the right-hand side must be dense with ", matrix.size(0), " rows of ", matrix.type(),
         ", but it is ", describe(rhs));
  Tensor x(rhs.type(), rhs.shape());
  if (matrix.size(0) == 0)
    return x;
  const Tensor csr = asCsr(context, matrix, transpose, matrix.type(), conjugate);
  if (!unitDiagonal)
    requirePivots(context, csr);
  if (x.valueCount() == 0)
    return x;
  const SolveOperands operands{.matrix = csrOperand(context, csr),
                               .triangle = {upper != transpose, unitDiagonal},
                               .rhs = rhs.values()->device(context, Access::Read),
                               .x = x.values()->device(context, Access::Overwrite),
                               .columns = rhs.rank() == 2 ? rhs.size(1) : 1};
  kernelsOf(context).solve(context, operands);
  return x;
}

Tensor incompleteLu(Context& context, const Tensor& matrix) {
  return factorise(context, "ilu0", matrix, /*cholesky=*/false);
}

Tensor incompleteCholesky(Context& context, const Tensor& matrix) {
  return factorise(context, "ic0", matrix, /*cholesky=*/true);
}

Tensor colourRows(Context& context, const Tensor& graph) {
  return label(context, "colour", graph, &SolveKernels::colour);
}

Tensor aggregateNodes(Context& context, const Tensor& graph) {
  return label(context, "aggregate", graph, &SolveKernels::aggregate);
}

}  // namespace spargo
