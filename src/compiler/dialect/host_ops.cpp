#include "compiler/dialect/dialect.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace spargo::compiler {

LogicalResult HostCallOp::verifySymbolUses(SymbolTableCollection& symbols) {
  if (!symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getCalleeAttr()))
    return emitOpError() << "calls " << getCalleeAttr() << ", which is not a function";
  return success();
}

}  // namespace spargo::compiler
