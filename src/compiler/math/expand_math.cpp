#include "compiler/math/expansions.h"
#include "compiler/passes.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_EXPANDMATH
#include "compiler/passes.h.inc"

namespace {

SmallVector<Value> expandEachLane(ImplicitLocOpBuilder& builder, Operation* op, VectorType lanes) {
  SmallVector<Value> results;
  for (const Type type : op->getResultTypes())
    results.push_back(arith::ConstantOp::create(builder, builder.getZeroAttr(type)));
  const SmallVector<int64_t> strides = computeStrides(lanes.getShape());
  for (const int64_t lane : llvm::seq(lanes.getNumElements())) {
    const SmallVector<int64_t> place = delinearize(lane, strides);
    IRMapping elements;
    for (const Value operand : op->getOperands())
      elements.map(operand, vector::ExtractOp::create(builder, operand, place));
    Operation* scalar = builder.clone(*op, elements);
    for (Value result : scalar->getResults())
      result.setType(getElementTypeOrSelf(result));
    for (auto [result, element] : llvm::zip(results, expandRealOp(builder, scalar)))
      result = vector::InsertOp::create(builder, element, result, place);
    scalar->erase();
  }
  return results;
}

void expand(Operation* op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  SmallVector<Value> results;
  if (needsRealExpansion(op)) {
    const auto lanes = dyn_cast<VectorType>(op->getResult(0).getType());
    results = lanes ? expandEachLane(builder, op, lanes) : expandRealOp(builder, op);
  } else if (const Value value = expandComplexFunction(builder, op)) {
    results.push_back(value);
  } else {
    return;
  }
  op->replaceAllUsesWith(results);
  op->erase();
}

/// MLIR's own lowering computes exp(x) - 1 and log(1 + x), which are 0 for a small x.
LogicalResult callLibm(ModuleOp module) {
  SmallVector<Operation*> calls;
  module.walk([&](Operation* op) {
    if (isa<math::ExpM1Op, math::Log1pOp>(op) &&
        isa<Float32Type, Float64Type>(getElementTypeOrSelf(op->getResult(0))))
      calls.push_back(op);
  });
  if (calls.empty())
    return success();
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation* op) { return !isa<math::ExpM1Op, math::Log1pOp>(op); });
  return applyPartialConversion(calls, target, std::move(patterns));
}

struct ExpandMath : impl::ExpandMathBase<ExpandMath> {
  void runOnOperation() override {
    getOperation()->walk(expand);
    if (auto host = dyn_cast<ModuleOp>(getOperation()); host && failed(callLibm(host)))
      signalPassFailure();
  }
};

}  // namespace
}  // namespace spargo::compiler
