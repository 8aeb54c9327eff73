#include "frontend/expression/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "llvm/ADT/StringExtras.h"

namespace spargo::frontend::expression {
namespace {

using enum ElementType;

/// Powers up to this one become products, which are faster and have a kernel on every device.
std::int64_t highestProductPower(ElementType base) {
  // Real numbers would lose more to rounding than in `pow`. The complex limit is NumPy's.
  return isInteger(base) ? INT64_MAX : (isComplex(base) ? 99 : 4);
}

std::optional<std::int64_t> wholeValueOf(const Node& literal) {
  std::int64_t value = 0;
  const bool failed = llvm::StringRef(literal.word.text).getAsInteger(10, value);
  return failed ? std::nullopt : std::optional(value);
}

/// MLIR takes a float's bits, which also serve for infinities.
std::string spellReal(double value, ElementType type) {
  std::uint64_t bits = std::bit_cast<std::uint64_t>(value);
  if (type == F32)
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  else if (type != F64)
    bits = type == F16 ? numericCast<Half>(value).bits : numericCast<BFloat16>(value).bits;
  return "0x" + llvm::utohexstr(bits);
}

bool isAdaptingInteger(const Element& element) {
  return element.number.adapts && element.number.element == I64;
}

/// The type in which an operation takes its operands.
Number operandType(const Operation& operation, const std::vector<Element>& operands) {
  Number common = operands.back().number;
  for (std::size_t i = operation.typing == Typing::Choice ? 1 : 0; i < operands.size(); ++i)
    common = promote(common, operands[i].number);
  if (operation.typing == Typing::Inexact && isInteger(common.element))
    common.element = operation.arity == 2 ? F64 : promote({common.element}, {F16}).element;
  // A number that is too large for the other side still compares as it should.
  if (operation.typing == Typing::Truth && isInteger(common.element) &&
      std::ranges::any_of(operands, isAdaptingInteger))
    common.element = I64;
  return common;
}

}  // namespace

double valueOf(const Node& literal) {
  double value = 0;
  llvm::StringRef(literal.word.text).getAsDouble(value);
  return value;
}

Element Arithmetic::evaluate(const Node& node,
                             const std::function<Element(const Node& access)>& read) {
  if (node.kind == Node::Kind::Number)
    return {"", {wholeValueOf(node) ? I64 : F64, /*adapts=*/true}, &node};
  if (node.kind == Node::Kind::Access)
    return read(node);
  std::vector<Element> operands;
  operands.reserve(node.operands.size());
  for (const Node& operand : node.operands)
    operands.push_back(evaluate(operand, read));
  if (node.is("pow") && operands[1].literal) {
    const std::int64_t exponent = wholeValueOf(*operands[1].literal).value_or(0);
    if (exponent > 0 && exponent <= highestProductPower(operands[0].number.element))
      return multiplyOut(operands[0], exponent, node.word.column);
    if (exponent < 0 && isInteger(operands[0].number.element))
      statement_.failAt(node.word.column, "an integer cannot be raised to a negative power");
  }
  return apply(node.word, operands);
}

Element Arithmetic::multiplyOut(const Element& base, std::int64_t exponent, std::size_t column) {
  if (exponent == 1)
    return base;
  if (exponent % 2 == 1)
    return apply({"mul", column}, {multiplyOut(base, exponent - 1, column), base});
  const Element root = multiplyOut(base, exponent / 2, column);
  return apply({"mul", column}, {root, root});
}

Element Arithmetic::apply(const Word& name, const std::vector<Element>& operands) {
  const Operation& operation = *findOperation(name.text);
  if (const std::optional<ElementType> target = castTarget(name.text)) {
    if (isComplex(operands[0].number.element) && !isComplex(*target) && *target != I1)
      statement_.failAt(name.column, "a cast to ", *target,
                        " would drop the imaginary part; take real() or abs() first");
    return {cast(operands[0], *target), {*target}};
  }

  Number number = operandType(operation, operands);
  const ElementType type = number.element;
  const std::string_view spelling = operation.spellingFor(type);
  if (spelling.empty())
    statement_.failAt(name.column, name.text, " is not defined for ", type);
  // 0 + x must be absent where x is.
  if (name.text == "add" && operands[0].literal && valueOf(*operands[0].literal) == 0)
    return {cast(operands[1], type), number};
  if (name.text == "add" && operands[1].literal && valueOf(*operands[1].literal) == 0)
    return {cast(operands[0], type), number};
  std::vector<std::string> names;
  if (name.text == "neg" && isInteger(type))
    names.push_back(constant(0, type));
  for (const Element& operand : operands)
    names.push_back(cast(operand, operation.typing == Typing::Choice && names.empty() ? I1 : type));

  if (operation.typing == Typing::Truth)
    number = {I1};
  else if (operation.typing == Typing::RealPart)
    number.element = realOf(type);
  if (spelling == "=")
    return {names.front(), number};
  return {block_.define(spelling, " ", llvm::join(names, ", "), " : ", type), number};
}

std::string Arithmetic::cast(const Element& element, ElementType type) {
  if (element.literal)
    return write(*element.literal, type);
  const ElementType from = element.number.element;
  if (from == type)
    return element.name;
  if (type == I1)
    return apply({"ne"}, {element, {constant(0, from), element.number}}).name;
  if (!isComplex(type))
    return castReal(element.name, from, type);

  const auto part = [&](const char* op) {
    return castReal(block_.define(op, element.name, " : ", from), realOf(from), realOf(type));
  };
  const std::string real =
      isComplex(from) ? part("complex.re ") : castReal(element.name, from, realOf(type));
  const std::string imaginary = isComplex(from) ? part("complex.im ") : constant(0, realOf(type));
  return block_.define("complex.create ", real, ", ", imaginary, " : ", type);
}

std::string Arithmetic::castReal(const std::string& name, ElementType from, ElementType to) {
  if (from == to)
    return name;
  const bool widens = sizeOf(to) > sizeOf(from);
  const char* op = nullptr;
  if (from == I1)
    op = isInteger(to) ? "extui" : "uitofp";
  else if (isInteger(from))
    op = isInteger(to) ? (widens ? "extsi" : "trunci") : "sitofp";
  else if (isInteger(to))
    op = "fptosi";
  else if (sizeOf(from) == sizeOf(to))
    return castReal(castReal(name, from, F32), F32, to);
  else
    op = widens ? "extf" : "truncf";
  return block_.define("arith.", op, " ", name, " : ", from, " to ", to);
}

std::string Arithmetic::constant(double value, ElementType type) {
  if (isComplex(type)) {
    const ElementType part = realOf(type);
    return block_.define("complex.constant [", spellReal(value, part), " : ", part,
                         ", 0.0 : ", part, "] : ", type);
  }
  if (type == I1)
    return block_.define("arith.constant ", value != 0 ? "true" : "false");
  if (!isInteger(type))
    return block_.define("arith.constant ", spellReal(value, type), " : ", type);
  // An infinity stands for the end of the type's range.
  const std::int64_t highest = llvm::maxIntN(8 * sizeOf(type));
  const std::int64_t whole = std::abs(value) < static_cast<double>(highest)
                                 ? static_cast<std::int64_t>(value)
                                 : (value > 0 ? highest : -highest - 1);
  return block_.define("arith.constant ", whole, " : ", type);
}

std::string Arithmetic::write(const Node& literal, ElementType type) {
  const std::optional<std::int64_t> whole = wholeValueOf(literal);
  if (!whole || !isInteger(type) || type == I1)
    return constant(valueOf(literal), type);
  if (!llvm::isIntN(8 * sizeOf(type), *whole))
    statement_.failAt(literal.word.column, *whole, " does not fit in ", type);
  return block_.define("arith.constant ", *whole, " : ", type);
}

}  // namespace spargo::frontend::expression
