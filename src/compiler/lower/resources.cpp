#include "compiler/lower/resources.h"

#include "compiler/checks/counting.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

LogicalResult check(DenseResourceElementsAttr constant, Location location) {
  const AsmResourceBlob* blob = constant.getRawHandle().getBlob();
  const StringRef name = constant.getRawHandle().getKey();
  if (!blob)
    return emitError(location) << "the resource '" << name << "' has no data in this file";
  uint64_t needed = elementBytes(constant.getType());
  for (const uint64_t size : constant.getType().getShape())
    needed = llvm::SaturatingMultiply(needed, size);
  if (blob->getData().size() != needed)
    return emitError(location) << "the resource '" << name << "' has " << blob->getData().size()
                               << " bytes, but " << constant.getType() << " needs " << needed;
  return success();
}

}  // namespace

LogicalResult checkResources(ModuleOp module) {
  const WalkResult walked = module.walk([](Operation* op) {
    return op->getAttrDictionary().walk([&](DenseResourceElementsAttr constant) -> WalkResult {
      return check(constant, op->getLoc());
    });
  });
  return failure(walked.wasInterrupted());
}

}  // namespace spargo::compiler
