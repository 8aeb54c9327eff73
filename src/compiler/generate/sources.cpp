#include "compiler/generate/sources.h"

#include "compiler/analysis/evaluator.h"
#include "compiler/dialect/dialect.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isKernelNumber(Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(complexType.getElementType());
  if (type.isSignlessInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

/// Whether the op needs a floating-point type, or a conversion, that a GPU lacks.
bool isTooWide(Operation* op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type& type : types)
    if (const auto pair = dyn_cast<ComplexType>(type))
      type = pair.getElementType();
  return llvm::any_of(types, llvm::IsaPred<FloatType>) && llvm::any_of(types, [](Type type) {
           return type.isIntOrFloat() && type.getIntOrFloatBitWidth() > 64;
         });
}

bool isSupported(Operation* op) {
  if (isTooWide(op))
    return false;
  if (isSemiringOp(op))
    return isa<linalg::GenericOp>(op->getParentOp());
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return !isSparse(extract.getTensor().getType());
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
    return false;
  return isa<linalg::IndexOp, linalg::YieldOp, sparse_tensor::YieldOp, scf::IfOp, scf::ForOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp>(op) ||
         isa_and_nonnull<arith::ArithDialect, math::MathDialect, complex::ComplexDialect>(
             op->getDialect()) ||
         op->getName().getStringRef() == "affine.apply";
}

/// The first op of the body that a generated kernel cannot hold, or null.
Operation* findUnsupportedOp(linalg::GenericOp op) {
  Operation* found = nullptr;
  op.getBody()->walk<WalkOrder::PreOrder>([&](Operation* nested) {
    if (!found && !isSupported(nested))
      found = nested;
  });
  return found;
}

bool hasNoEntries(Value tensor) {
  auto allocation = tensor.getDefiningOp<bufferization::AllocTensorOp>();
  return tensor.getDefiningOp<tensor::EmptyOp>() || (allocation && !allocation.getCopy());
}

Argument argumentFor(Schedule& schedule, OpOperand& operand) {
  const Value value = operand.get();
  if (!isTensor(value.getType()))
    return {.uniform = value};
  const bool sparse = isSparse(value.getType());
  const AffineMap map = schedule.op.getMatchingIndexingMap(&operand);
  // A reduction over no terms leaves `outs` as it is, whatever the body.
  const bool seeds =
      schedule.op.isDpsInit(&operand) && !sparse && map.getNumResults() < map.getNumDims();
  if (!(seeds || schedule.op.payloadUsesValueFromOperand(&operand)) ||
      (sparse && hasNoEntries(value)))
    return {};
  if (auto fill = value.getDefiningOp<linalg::FillOp>();
      fill && !sparse && fill.value().getType() == getElementTypeOrSelf(value))
    return {.uniform = fill.value()};

  for (auto [number, source] : llvm::enumerate(schedule.sources))
    if (source.tensor == value && source.map == map)
      return {.source = number};
  schedule.sources.push_back({value, map, sparse});
  return {.source = schedule.sources.size() - 1};
}

}  // namespace

bool isUnderPlainControlFlow(Operation* op) {
  Operation* parent = op->getParentOp();
  while (isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(parent))
    parent = parent->getParentOp();
  return isa<func::FuncOp>(parent);
}

std::optional<std::string> collectSources(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  if (!op.hasPureTensorSemantics() || op.getNumResults() == 0)
    return "it works on buffers, not on tensors";
  if (!isUnderPlainControlFlow(op))
    return "it is inside an op that runs on the host";
  if (Operation* unsupported = findUnsupportedOp(op))
    return ("its body has a " + unsupported->getName().getStringRef()).str();

  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  for (OpOperand& operand : op->getOpOperands()) {
    schedule.arguments.push_back(argumentFor(schedule, operand));
    if (const Value uniform = schedule.arguments.back().uniform)
      captured.insert(uniform);
  }
  for (const Value value : captured) {
    if (isTensor(value.getType()))
      schedule.gathered.push_back(value);
    else if (!matchPattern(value, m_Constant()))
      schedule.scalars.push_back(value);
  }

  SmallVector<Type> types(op.getOperandTypes());
  llvm::append_range(types, ValueRange(captured.getArrayRef()).getTypes());
  for (const Type type : types) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!isKernelNumber(getElementTypeOrSelf(type)) ||
        (shaped && shaped.getRank() > kSpargoMaxRank))
      return "kernels have no form for the type of one of its operands";
  }
  if (op->getNumOperands() + schedule.gathered.size() >= kSpargoMaxKernelTensors ||
      schedule.scalars.size() > kMostKernelScalars)
    return "it has more operands than a kernel takes";
  return std::nullopt;
}

}  // namespace spargo::compiler
