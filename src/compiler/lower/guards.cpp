#include "compiler/lower/guards.h"

#include "compiler/checks/counting.h"
#include "compiler/checks/division.h"
#include "compiler/lower/abi_calls.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

void guardSize(memref::AllocOp op) {
  constexpr int kSizeBits = 52;
  uint64_t fixed = 1;
  for (const int64_t size : op.getType().getShape())
    fixed = llvm::SaturatingMultiply<uint64_t>(fixed, ShapedType::isStatic(size) ? size : 1);
  if (op.getDynamicSizes().empty() && fixed >> kSizeBits == 0)
    return;
  AbiCalls abi(op);
  SmallVector<Value> sizes = {abi.i64(static_cast<int64_t>(fixed))};
  llvm::append_range(sizes, op.getDynamicSizes());
  abi.require(createFitsBits(abi, sizes, kSizeBits),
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
