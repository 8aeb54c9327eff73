#include "compiler/checks/counting.h"

#include <cmath>

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

unsigned elementBytes(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto complexType = dyn_cast<ComplexType>(type))
    return 2 * elementBytes(complexType.getElementType());
  return type.isIntOrFloat() ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8) : 8;
}

Value createFitsBits(ImplicitLocOpBuilder& builder, ValueRange sizes, int bits) {
  const auto number = [&](double value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(value));
  };
  Value product = number(1);
  for (Value size : sizes) {
    if (size.getType().isIndex())
      size = arith::IndexCastOp::create(builder, builder.getI64Type(), size);
    product = arith::MulFOp::create(builder, product,
                                    arith::UIToFPOp::create(builder, builder.getF64Type(), size));
  }
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, product,
                               number(std::ldexp(1.0, bits)));
}

}  // namespace spargo::compiler
