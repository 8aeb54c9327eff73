#include "frontend/expression/arithmetic.h"

using namespace mlir;

namespace spargo::frontend::expression {
namespace {

using enum ElementType;

constexpr char kNegativePower[] =
    "an integer cannot be raised to a negative power; make the base a floating-point number";

/// Powers up to this one become products, which are faster.
std::int64_t highestProductPower(ElementType base) {
  // Real numbers would lose more to rounding than in `pow`. The complex limit is NumPy's.
  return isInteger(base) ? INT64_MAX : (isComplex(base) ? 99 : 4);
}

std::optional<std::int64_t> wholeValueOf(const Node& literal) {
  std::int64_t value = 0;
  const bool failed = StringRef(literal.word.text).getAsInteger(10, value);
  return failed ? std::nullopt : std::optional(value);
}

double valueOf(const Node& literal) {
  double value = 0;
  StringRef(literal.word.text).getAsDouble(value);
  return value;
}

bool isLiteralZero(const Element& element) {
  return element.literal && valueOf(*element.literal) == 0;
}

/// The type in which an operation takes its operands.
Number operandType(const Operation& operation, ArrayRef<Element> operands) {
  using enum Typing;
  Number common = operands.back().number;
  for (const Element& operand : operands.drop_front(operation.typing == Choice ? 1 : 0))
    common = promote(common, operand.number);
  if (operation.typing == Inexact && isInteger(common.element))
    return {operation.arity == 2 ? F64 : promote(common.fixed(), {F16}).element, common.adapts};
  // To Python, True + True is 2.
  if (common.element == I1 && common.adapts &&
      llvm::is_contained({Same, Counted}, operation.typing))
    return {I64, /*adapts=*/true};
  return common.element == I1 && operation.typing == Counted ? Number{I8} : common;
}

Number resultType(const Operation& operation, Number operands) {
  switch (operation.typing) {
  case Typing::Truth: return {I1, operands.adapts};
  case Typing::RealPart: return {realOf(operands.element), operands.adapts, operands.isUnsigned};
  case Typing::Pair: return promote(operands.fixed(), {C32});
  case Typing::Bits:
    for (const auto& [real, whole] : {std::pair{F16, I16}, {F32, I32}, {F64, I64}})
      if (operands.element == real || operands.element == whole)
        return {operands.element == real ? whole : real};
    fail(ErrorKind::InvalidInput, "no type has the bits of ", operands);
  default: return operands;
  }
}

/// Whether these are integers whose common type may lack the value of one of them.
bool needsWideComparison(ArrayRef<Element> operands, Number common) {
  return llvm::all_of(operands, [](const Element& one) { return isInteger(one.number.element); }) &&
         (!isInteger(common.element) || llvm::any_of(operands, [&](const Element& one) {
           return one.number.adapts && one.number.element == I64 && !common.adapts;
         }));
}

}  // namespace

Element Arithmetic::evaluate(const Node& node, function_ref<Element(const Node& access)> read) {
  if (node.kind == Node::Kind::Number)
    return {{}, {wholeValueOf(node) ? I64 : F64, /*adapts=*/true}, &node};
  if (node.kind == Node::Kind::Access)
    return read(node);
  const auto operands = llvm::map_to_vector(
      node.operands, [&](const Node& operand) { return evaluate(operand, read); });
  return node.is("pow") ? power(node, operands) : apply(node.word, operands);
}

Element Arithmetic::power(const Node& node, ArrayRef<Element> operands) {
  const Element &base = operands[0], &exponent = operands[1];
  const Number type = operandType(*findOperation("pow"), operands);
  if (exponent.literal) {
    const std::int64_t whole = wholeValueOf(*exponent.literal).value_or(0);
    if (whole > 0 && whole <= highestProductPower(type.element))
      return multiplyOut({cast(base, type), type}, whole, node.word.column);
    if (whole < 0 && isInteger(type.element))
      statement_.failAt(node.word.column, kNegativePower);
  } else if (isInteger(type.element) && exponent.number.isSigned()) {
    if (scalars_.varies(exponent.value))
      uncheckedExponents_.push_back(&node.operands[1]);
    else
      refuseNegativePower(scalars_.create("arith.cmpi slt",
                                          {exponent.value, scalars_.constant(0, exponent.number)},
                                          scalars_.type(I1)));
  }
  return apply(node.word, operands);
}

void Arithmetic::refuseNegativePower(Value isNegative) {
  scalars_.require(
      scalars_.create("arith.xori", {isNegative, scalars_.integer(1, I1)}, scalars_.type(I1)),
      kNegativePower);
}

Element Arithmetic::multiplyOut(const Element& base, std::int64_t exponent, std::size_t column) {
  if (exponent == 1)
    return base;
  if (exponent % 2 == 1)
    return apply({"mul", column}, {multiplyOut(base, exponent - 1, column), base});
  const Element root = multiplyOut(base, exponent / 2, column);
  return apply({"mul", column}, {root, root});
}

/// MLIR takes the top bit for a sign. Among n-bit integers, powers from the 2^(n-2)th on repeat
/// with that period, so the next bit can stand for it.
Value Arithmetic::asSignedExponent(Value exponent, Number type) {
  const std::int64_t period = std::int64_t{1} << (8 * sizeOf(type.element) - 2);
  const auto with = [&](StringRef op, Value left, std::int64_t right) {
    return scalars_.create(op, {left, scalars_.integer(right, type.element)}, left.getType());
  };
  const Value folded = with("arith.ori", with("arith.andi", exponent, period - 1), period);
  return scalars_.create("arith.minui", {exponent, folded}, exponent.getType());
}

Element Arithmetic::apply(const Word& name, ArrayRef<Element> operands) {
  if (const std::optional<Number> target = castTarget(name.text)) {
    if (isComplex(operands[0].number.element) && !isComplex(target->element) &&
        target->element != I1)
      statement_.failAt(name.column, "a cast to ", *target,
                        " would drop the imaginary part; take real() or abs() first");
    return {cast(operands[0], *target), *target};
  }

  const Operation& operation = *findOperation(name.text);
  const Number type = operandType(operation, operands);
  const StringRef op = operation.opFor(type);
  // A kernel could not report a division by zero.
  if (op.empty() || (name.text == "floordiv" && !type.adapts))
    statement_.failAt(name.column, name.text, " is not defined for ", type);
  if (operation.typing == Typing::Truth && needsWideComparison(operands, type))
    return {compareIntegers(operation, operands), {I1, type.adapts}};
  // 0 + x must be absent where x is.
  if (name.text == "add" && llvm::any_of(operands, isLiteralZero))
    return {cast(operands[isLiteralZero(operands[0]) ? 1 : 0], type), type};

  SmallVector<Value> values;
  if (name.text == "neg" && isInteger(type.element))
    values.push_back(scalars_.constant(0, type));
  for (const Element& operand : operands)
    values.push_back(
        cast(operand, operation.typing == Typing::Choice && values.empty() ? Number{I1} : type));
  if (name.text == "pow" && type.isUnsigned)
    values[1] = asSignedExponent(values[1], type);
  if (type.adapts && type.element == I64 &&
      llvm::is_contained({"add", "sub", "mul", "pow"}, name.text))
    refuseOverflow(name, operands);

  const Number number = resultType(operation, type);
  if (op == "=")
    return {values.front(), number};
  return {scalars_.create(op, values, scalars_.type(number.element)), number};
}

Value Arithmetic::compareIntegers(const Operation& operation, ArrayRef<Element> operands) {
  const auto compare = [&](StringRef op, Value left, Value right) {
    return scalars_.create(op, {left, right}, scalars_.type(I1));
  };
  const auto values = llvm::map_to_vector(operands, [&](const Element& one) {
    return cast(one, {I64, /*adapts=*/false, one.number.isUnsigned});
  });
  if (llvm::none_of(operands, [](const Element& one) {
        return one.number.isUnsigned && one.number.element == I64;
      }))
    return compare(operation.onSigned, values[0], values[1]);

  const Value asUnsigned = compare(operation.onUnsigned, values[0], values[1]);
  const Element* withSign = llvm::find_if(operands, [](const Element& one) {
    return one.literal ? valueOf(*one.literal) < 0 : one.number.isSigned();
  });
  if (withSign == operands.end())
    return asUnsigned;
  // A negative number stands to every unsigned one as -1 does to 0.
  const bool isFirst = withSign == operands.begin();
  const Value zero = scalars_.integer(0, I64), below = scalars_.integer(-1, I64);
  return scalars_.create(
      "arith.select",
      {compare("arith.cmpi slt", values[isFirst ? 0 : 1], zero),
       compare(operation.onSigned, isFirst ? below : zero, isFirst ? zero : below), asUnsigned},
      scalars_.type(I1));
}

/// Python's integers never wrap.
void Arithmetic::refuseOverflow(const Word& operation, ArrayRef<Element> operands) {
  if (llvm::any_of(operands,
                   [&](const Element& one) { return one.value && scalars_.varies(one.value); }))
    return;
  constexpr Number kReal{F64};
  const Element estimate =
      apply(operation, {{cast(operands[0], kReal), kReal}, {cast(operands[1], kReal), kReal}});
  const Element limit{scalars_.constant(0x1p63, kReal), kReal};
  scalars_.require(apply({"lt"}, {apply({"abs"}, estimate), limit}).value,
                   "an integer outgrows 64 bits; make it a floating-point number");
}

Value Arithmetic::cast(const Element& element, Number type) {
  if (!element.literal)
    return scalars_.cast(element.value, element.number, type);
  const std::optional<std::int64_t> whole = wholeValueOf(*element.literal);
  if (!isInteger(type.element) || type.element == I1)
    return scalars_.constant(valueOf(*element.literal), type);
  if (!whole)
    return scalars_.cast(cast(element, element.number), element.number, type);
  const int bits = 8 * sizeOf(type.element);
  if (type.isUnsigned ? *whole < 0 || !llvm::isUIntN(bits, *whole) : !llvm::isIntN(bits, *whole))
    statement_.failAt(element.literal->word.column, *whole, " does not fit in ", type);
  return scalars_.integer(*whole, type.element);
}

}  // namespace spargo::frontend::expression
