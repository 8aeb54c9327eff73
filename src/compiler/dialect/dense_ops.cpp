#include "compiler/dialect/dialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

SmallVector<Type> DecomposeOp::factorTypes() {
  const Type element = getElementTypeOrSelf(getOperand());
  const auto complex = dyn_cast<ComplexType>(element);
  const Type real = complex ? complex.getElementType() : element;
  const auto stackOf = [](Type type, unsigned rank) -> Type {
    return RankedTensorType::get(SmallVector<int64_t>(rank + 1, ShapedType::kDynamic), type);
  };
  const Type matrices = stackOf(element, 2);
  const SmallVector<SmallVector<Type>> byMethod = {
      {matrices, stackOf(IntegerType::get(getContext(), 32), 1)},
      {matrices},
      {matrices, matrices},
      {stackOf(real, 1), matrices},
      {stackOf(element, 1), matrices},
      {stackOf(real, 1), matrices, matrices},
  };
  if (getMethod() >= byMethod.size())
    return {};
  const SmallVector<Type>& types = byMethod[getMethod()];
  return getValuesOnly() ? SmallVector<Type>{types.front()} : types;
}

}  // namespace spargo::compiler
