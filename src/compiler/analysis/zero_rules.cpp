#include "compiler/analysis/zero_rules.h"

#include "compiler/builders.h"
#include "compiler/checks/division.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Ops that map zeros to zero, and that MLIR cannot fold in every type.
bool keepsZero(Operation* op) {
  return isa<math::AsinOp, math::AsinhOp, math::AtanOp, math::AtanhOp, math::CbrtOp, math::ErfOp,
             math::ExpM1Op, math::IsNaNOp, math::Log1pOp, math::RoundOp, math::RoundEvenOp,
             math::SinOp, math::SinhOp, math::SqrtOp, math::TanOp, math::TanhOp, math::TruncOp>(
             op) ||
         isa<complex::AbsOp, complex::AddOp, complex::AngleOp, complex::ConjOp, complex::CreateOp,
             complex::Expm1Op, complex::ImOp, complex::Log1pOp, complex::NegOp, complex::NotEqualOp,
             complex::ReOp, complex::SignOp, complex::SinOp, complex::SqrtOp, complex::SubOp,
             complex::TanOp, complex::TanhOp>(op);
}

bool isZero(const KnownOperand& operand) {
  return operand.absent || (operand.constant && isConstantZero(operand.constant));
}

/// Of a complex number, the real part counts.
bool isPositive(const KnownOperand& operand) {
  Attribute constant;
  if (!operand.constant || !matchPattern(operand.constant, m_Constant(&constant)))
    return false;
  if (const auto parts = dyn_cast<ArrayAttr>(constant))
    constant = parts[0];
  if (const auto whole = dyn_cast<IntegerAttr>(constant))
    return whole.getValue().isStrictlyPositive();
  const auto real = dyn_cast<FloatAttr>(constant);
  return real && real.getValueAsDouble() > 0;
}

bool foldsToZero(Operation* op, ArrayRef<KnownOperand> operands) {
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToStart(&scratch);
  const SmallVector<Value> values = llvm::map_to_vector(
      llvm::zip(operands, op->getOperandTypes()), [&](const auto& pair) -> Value {
        const auto& [operand, type] = pair;
        if (operand.absent)
          return createZero(builder, op->getLoc(), type);
        return operand.constant ? operand.constant : scratch.addArgument(type, op->getLoc());
      });
  Operation* copy = builder.clone(*op);
  copy->setOperands(values);
  SmallVector<Value> results;
  return succeeded(builder.tryFold(copy, results)) && !results.empty() &&
         isConstantZero(results.front());
}

}  // namespace

bool givesAbsent(Operation* op, ArrayRef<KnownOperand> operands) {
  if (isa<arith::MulFOp, arith::MulIOp, arith::AndIOp, complex::MulOp>(op))
    return true;
  if (isIntegerDivision(op) || isa<arith::DivFOp, complex::DivOp, arith::ShLIOp, arith::ShRSIOp,
                                   arith::ShRUIOp, math::CopySignOp>(op))
    return operands[0].absent;
  if (isa<math::PowFOp, math::FPowIOp, math::IPowIOp, complex::PowOp, complex::PowiOp>(op))
    return operands[0].absent && isPositive(operands[1]);
  if (isa<complex::EqualOp>(op))
    return llvm::any_of(operands, [](const auto& one) { return one.constant && !isZero(one); });
  if (keepsZero(op) && llvm::all_of(operands, isZero))
    return true;
  if (isa<arith::SelectOp>(op) && isZero(operands[1]) && isZero(operands[2]))
    return true;
  return foldsToZero(op, operands);
}

}  // namespace spargo::compiler
