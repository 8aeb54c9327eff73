#include "compiler/outline/host_kernel.h"

#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The sparsifier has to see that a scalar is constant, and that a sparse output starts empty.
bool belongsInside(Value value) {
  if (isTensor(value.getType()))
    return isSparse(value.getType()) && value.getDefiningOp<tensor::EmptyOp>();
  return matchPattern(value, m_Constant());
}

bool isWritten(Operation* op, Value value) {
  if (auto inPlace = dyn_cast<DestinationStyleOpInterface>(op))
    return llvm::is_contained(inPlace.getDpsInits(), value);
  auto parts = dyn_cast<sparse_tensor::DisassembleOp>(op);
  return parts && value != parts.getTensor();
}

}  // namespace

HostKernel buildHostKernel(Operation* op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  HostKernel kernel;
  SmallVector<Operation*> copied;
  // The list grows with the operands of what is copied.
  for (size_t i = 0; i < used.size(); ++i) {
    const Value value = used[i];
    if (belongsInside(value)) {
      copied.push_back(value.getDefiningOp());
      used.insert_range(copied.back()->getOperands());
    } else {
      kernel.inputs.push_back(value);
    }
  }
  std::partition(copied.begin(), copied.end(), std::not_fn(llvm::IsaPred<tensor::EmptyOp>));

  OpBuilder builder(op->getContext());
  kernel.function = func::FuncOp::create(
      op->getLoc(), "spargo.host_kernel",
      builder.getFunctionType(ValueRange(kernel.inputs).getTypes(), op->getResultTypes()));
  kernel.function->setAttr(kHostKernelAttr, builder.getUnitAttr());
  builder.setInsertionPointToStart(kernel.function.addEntryBlock());
  IRMapping inside;
  inside.map(kernel.inputs, kernel.function.getArguments());
  for (Operation* inner : copied)
    builder.clone(*inner, inside);
  func::ReturnOp::create(builder, op->getLoc(), builder.clone(*op, inside)->getResults());

  for (const auto [number, input] : llvm::enumerate(kernel.inputs)) {
    if (isWritten(op, input))
      kernel.written.push_back(static_cast<int32_t>(number));
    else if (isTensor(input.getType()))
      kernel.function.setArgAttr(number, bufferization::BufferizationDialect::kWritableAttrName,
                                 builder.getBoolAttr(false));
  }
  return kernel;
}

}  // namespace spargo::compiler
