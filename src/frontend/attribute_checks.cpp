#include "frontend/attribute_checks.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

uint64_t bytesOf(Type element) {
  if (const auto pair = dyn_cast<ComplexType>(element))
    return 2 * bytesOf(pair.getElementType());
  return element.isIntOrFloat() ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8) : 8;
}

LogicalResult check(DenseResourceElementsAttr constant, Location location) {
  const AsmResourceBlob* blob = constant.getRawHandle().getBlob();
  const StringRef name = constant.getRawHandle().getKey();
  if (!blob)
    return emitError(location) << "the resource '" << name << "' has no data in this file";
  uint64_t needed = bytesOf(constant.getElementType());
  for (const uint64_t size : constant.getType().getShape())
    needed = llvm::SaturatingMultiply(needed, size);
  if (blob->getData().size() != needed)
    return emitError(location) << "the resource '" << name << "' has " << blob->getData().size()
                               << " bytes, but " << constant.getType() << " needs " << needed;
  return success();
}

LogicalResult check(ArrayRef<AffineExpr> expressions, Location location) {
  bool valid = true;
  for (const AffineExpr expression : expressions)
    expression.walk([&](AffineExpr part) {
      using enum AffineExprKind;
      if (!llvm::is_contained({Mod, FloorDiv, CeilDiv}, part.getKind()))
        return;
      const auto divisor = dyn_cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(part).getRHS());
      valid &= !divisor || divisor.getValue() > 0;
    });
  return valid
             ? success()
             : emitError(location, "the right side of mod, floordiv and ceildiv must be positive");
}

LogicalResult check(AffineMapAttr map, Location location) {
  return check(map.getValue().getResults(), location);
}

LogicalResult check(IntegerSetAttr set, Location location) {
  return check(set.getValue().getConstraints(), location);
}

template <typename Attr>
LogicalResult checkAll(ModuleOp module) {
  const WalkResult walked = module.walk([](Operation* op) {
    return op->getAttrDictionary().walk(
        [&](Attr attribute) -> WalkResult { return check(attribute, op->getLoc()); });
  });
  return failure(walked.wasInterrupted());
}

}  // namespace

LogicalResult checkResources(ModuleOp module) {
  return checkAll<DenseResourceElementsAttr>(module);
}

LogicalResult checkDivisors(ModuleOp module) {
  return success(succeeded(checkAll<AffineMapAttr>(module)) &&
                 succeeded(checkAll<IntegerSetAttr>(module)));
}

}  // namespace spargo::frontend
