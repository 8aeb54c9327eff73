#include "compiler/dialect/dialect.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/InliningUtils.h"

#include "compiler/dialect/dialect.cpp.inc"
#include "compiler/dialect/enums.cpp.inc"
#include "compiler/dialect/interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/ops.cpp.inc"

using namespace mlir;

namespace spargo::compiler {
namespace {

struct InlineEverything : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation*, Region*, bool, IRMapping&) const override { return true; }
};

bool isZero(Attribute value) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(parts, isZero);
  if (auto elements = dyn_cast<SplatElementsAttr>(value))
    return isZero(elements.getSplatValue<Attribute>());
  return matchPattern(value, m_Zero()) || matchPattern(value, m_AnyZeroFloat());
}

}  // namespace

void SpargoDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/dialect/ops.cpp.inc"
      >();
  addInterfaces<InlineEverything>();
}

bool isConstantZero(Value value) {
  Attribute constant;
  return matchPattern(value, m_Constant(&constant)) && isZero(constant);
}

}  // namespace spargo::compiler
