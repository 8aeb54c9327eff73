#include "frontend/expression/scalars.h"

#include <cmath>

#include "frontend/expression/types.h"

using namespace mlir;

namespace spargo::frontend::expression {

using enum ElementType;

Type Scalars::type(ElementType element) const { return typeOf(context(), element); }

Value Scalars::create(StringRef op, ValueRange operands, Type result) {
  const auto [name, predicate] = op.split(' ');
  OperationState state(outside_.getLoc(), name, operands, result);
  if (name == arith::CmpIOp::getOperationName())
    state.addAttribute("predicate", arith::CmpIPredicateAttr::get(
                                        context(), *arith::symbolizeCmpIPredicate(predicate)));
  if (name == arith::CmpFOp::getOperationName())
    state.addAttribute("predicate", arith::CmpFPredicateAttr::get(
                                        context(), *arith::symbolizeCmpFPredicate(predicate)));
  mlir::Operation* made = mlir::Operation::create(state);
  if (llvm::any_of(operands, [&](Value operand) { return varies(operand); }))
    body_->push_back(made);
  else
    outside_.insert(made);
  return made->getResult(0);
}

Value Scalars::integer(std::int64_t value, ElementType element) {
  const Type integer = type(element);
  const APInt bits = APInt(64, value, /*isSigned=*/true).trunc(integer.getIntOrFloatBitWidth());
  return arith::ConstantOp::create(outside_, IntegerAttr::get(integer, bits));
}

Value Scalars::constant(double value, Number number) {
  const ElementType element = number.element;
  if (isComplex(element)) {
    const Type part = type(realOf(element));
    return complex::ConstantOp::create(
        outside_, type(element),
        outside_.getArrayAttr({FloatAttr::get(part, value), FloatAttr::get(part, 0.0)}));
  }
  if (!isInteger(element))
    return arith::ConstantOp::create(outside_, FloatAttr::get(type(element), value));
  if (!std::isinf(value))
    return integer(element == I1 ? value != 0 : static_cast<std::int64_t>(value), element);
  if (!number.isSigned())
    return integer(value > 0 ? -1 : 0, element);
  const int bits = 8 * sizeOf(element);
  return integer(value > 0 ? llvm::maxIntN(bits) : llvm::minIntN(bits), element);
}

void Scalars::require(Value condition, const std::string& message) {
  cf::AssertOp::create(outside_, condition, message);
}

Value Scalars::cast(Value value, Number from, Number to) {
  if (from.adapts && from.element == I64 && isInteger(to.element) && to.element != I1 &&
      !varies(value))
    requireFit(value, from, to);
  if (from.element == to.element)
    return value;
  if (to.element == I1) {
    const char* differs = isInteger(from.element)
                              ? "arith.cmpi ne"
                              : (isComplex(from.element) ? "complex.neq" : "arith.cmpf une");
    return create(differs, {value, constant(0, from)}, type(I1));
  }
  if (!isComplex(to.element))
    return castReal(value, from, to);

  const Number part{realOf(to.element)}, fromPart{realOf(from.element)};
  const auto take = [&](StringRef op) {
    return castReal(create(op, value, type(fromPart.element)), fromPart, part);
  };
  const Value real = isComplex(from.element) ? take("complex.re") : castReal(value, from, part);
  const Value imaginary = isComplex(from.element) ? take("complex.im") : constant(0, part);
  return create("complex.create", {real, imaginary}, type(to.element));
}

Value Scalars::castReal(Value value, Number from, Number to) {
  if (from.element == to.element)
    return value;
  const bool widens = from.element == I1 || sizeOf(to.element) > sizeOf(from.element);
  const auto by = [&](StringRef op) { return create(op, value, type(to.element)); };
  const auto through = [&](Number between) {
    return castReal(castReal(value, from, between), between, to);
  };
  if (isInteger(from.element) && isInteger(to.element))
    return by(!widens ? "arith.trunci" : (from.isSigned() ? "arith.extsi" : "arith.extui"));
  if (isInteger(from.element))
    return by(from.isSigned() ? "arith.sitofp" : "arith.uitofp");
  // In a narrow type, MLIR leaves undefined what NumPy wraps.
  if (isInteger(to.element) && to.element < (to.isUnsigned ? I64 : I32))
    return through({to.element == I32 ? I64 : I32});
  if (isInteger(to.element))
    return by(to.isUnsigned ? "arith.fptoui" : "arith.fptosi");
  if (sizeOf(from.element) == sizeOf(to.element))
    return through({F32});
  return by(widens ? "arith.extf" : "arith.truncf");
}

void Scalars::requireFit(Value value, Number from, Number to) {
  const std::string message = concat("an integer does not fit in ", to);
  if (to.element != I64) {
    const Value back = castReal(castReal(value, from, to), to, from);
    require(create("arith.cmpi eq", {value, back}, type(I1)), message);
  } else if (from.isUnsigned != to.isUnsigned) {
    require(create("arith.cmpi sge", {value, integer(0, I64)}, type(I1)), message);
  }
}

}  // namespace spargo::frontend::expression
