#include "compiler/lower/guards.h"

#include "compiler/dialect/division.h"
#include "compiler/lower/abi_calls.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Counts in floating point, which cannot wrap. As an unsigned number, a negative size is huge.
void guardSize(memref::AllocOp op) {
  constexpr double kMostElements = 0x1p52;
  double fixed = 1;
  for (const int64_t size : op.getType().getShape())
    fixed *= ShapedType::isStatic(size) ? static_cast<double>(size) : 1;
  if (op.getDynamicSizes().empty() && fixed < kMostElements)
    return;
  AbiCalls abi(op);
  const auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(abi, abi.getF64FloatAttr(value));
  };
  Value elements = number(fixed);
  for (const Value size : op.getDynamicSizes())
    elements = arith::MulFOp::create(abi, elements,
                                     arith::UIToFPOp::create(abi, abi.getF64Type(), abi.toC(size)));
  abi.require(
      arith::CmpFOp::create(abi, arith::CmpFPredicate::OLT, elements, number(kMostElements)),
      "an array has a negative size, or more than 2^52 elements");
}

}  // namespace

void addGuards(func::FuncOp function) {
  function.walk([&](Operation* op) {
    if (const Value nonzero = avoidDivisionTrap(op))
      AbiCalls(op).require(nonzero, "an integer is divided by zero");
    else if (auto allocation = dyn_cast<memref::AllocOp>(op))
      guardSize(allocation);
    else if (isa<func::CallOp>(op) &&
             llvm::is_contained(op->getOperands(), function.getArgument(0)))
      AbiCalls(op).enter();  // It looks at the stack.
  });
}

}  // namespace spargo::compiler
