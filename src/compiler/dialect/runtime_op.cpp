#include "compiler/dialect/runtime_op.h"

#include "compiler/dialect/operation_table.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Asking the destination instead lets an op die, or move, whatever needs its result's sizes.
LogicalResult askDestinationForSize(tensor::DimOp size, PatternRewriter& rewriter) {
  auto op = size.getSource().getDefiningOp<RuntimeOp>();
  const Value destination =
      op && op->getResult(0) == size.getSource() ? destinationOf(op) : Value();
  if (!destination)
    return failure();
  rewriter.modifyOpInPlace(size, [&] { size.getSourceMutable().assign(destination); });
  return success();
}

/// Gives the state the operands in the order of their names, and the size of each group.
LogicalResult addOperands(OperationState& state, ArrayRef<StringRef> names,
                          ArrayRef<NamedOperand> operands) {
  for (const auto& [name, value] : operands)
    if (!llvm::is_contained(names, name))
      return emitError(state.location) << state.name << " has no operand '" << name
                                       << "'; its operands are " << llvm::join(names, ", ");
  SmallVector<int32_t> sizes;
  for (const StringRef name : names) {
    sizes.push_back(0);
    for (const NamedOperand& operand : operands)
      if (operand.first == name) {
        state.addOperands(operand.second);
        ++sizes.back();
      }
  }
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute("operandSegmentSizes", DenseI32ArrayAttr::get(state.getContext(), sizes));
  return success();
}

/// MLIR would drop an attribute of the wrong type, and carry an unknown one along.
LogicalResult checkAttributesTaken(Operation* op, ArrayRef<NamedAttribute> attributes) {
  for (const NamedAttribute attribute : attributes)
    if (op->getInherentAttr(attribute.getName()) != attribute.getValue())
      return op->emitOpError() << "takes no attribute " << attribute.getName() << " = "
                               << attribute.getValue();
  return success();
}

}  // namespace

void SpargoDialect::getCanonicalizationPatterns(RewritePatternSet& patterns) const {
  patterns.add(askDestinationForSize);
}

bool isOperandNamed(OpOperand& operand, std::initializer_list<StringRef> names) {
  auto op = cast<RuntimeOp>(operand.getOwner());
  unsigned end = 0;
  for (const auto [place, name] : llvm::enumerate(op.getOperandNames()))
    if (end += op.getODSOperands(place).size(); operand.getOperandNumber() < end)
      return llvm::is_contained(names, name);
  return false;
}

LogicalResult verifyResultShapes(Operation* op) {
  const SmallVector<Type> inferred = cast<RuntimeOp>(op).inferResultTypes();
  if (inferred.size() != op->getNumResults())
    return op->emitOpError() << "expects " << inferred.size() << " results, but has "
                             << op->getNumResults();
  for (const auto [expected, declared] : llvm::zip(inferred, op->getResultTypes()))
    if (failed(verifyCompatibleShape(expected, declared)))
      return op->emitOpError() << "expects a result of the shape of " << expected << ", but has "
                               << declared;
  return success();
}

Value destinationOf(RuntimeOp op) {
  for (OpOperand& operand : op->getOpOperands())
    if (op.consumes(operand))
      return operand.get();
  return {};
}

Operation* createRuntimeOp(OpBuilder& builder, Location location, StringRef name,
                           ArrayRef<NamedOperand> operands, ArrayRef<NamedAttribute> attributes,
                           TypeRange resultTypes) {
  builder.getContext()->getOrLoadDialect<SpargoDialect>();
  OperationState state(location, ("spargo." + name).str());
  if (!state.name.hasInterface<RuntimeOp>()) {
    emitError(location) << "there is no operation '" << name << "'";
    return nullptr;
  }
  const auto draft = [&] {
    return OwningOpRef<RuntimeOp>(cast<RuntimeOp>(Operation::create(state)));
  };
  if (failed(addOperands(state, draft()->getOperandNames(), operands)))
    return nullptr;
  state.addAttributes(attributes);
  OwningOpRef<RuntimeOp> op = draft();
  if (failed(checkAttributesTaken(*op, attributes)) || !findInTable(*op))
    return nullptr;

  state.addTypes(resultTypes.empty() ? op->inferResultTypes() : SmallVector<Type>(resultTypes));
  op = draft();
  return succeeded(verify(*op)) ? builder.insert(op.release()) : nullptr;
}

}  // namespace spargo::compiler
