#include "frontend/expression/operand.h"

#include <algorithm>
#include <utility>

#include "support/api_types.h"

namespace spargo::frontend {
namespace {

using enum ElementType;

enum class Family { Bool, Integer, Real, Complex };

Family familyOf(ElementType type) {
  if (isInteger(type))
    return type == I1 ? Family::Bool : Family::Integer;
  return isComplex(type) ? Family::Complex : Family::Real;
}

ElementType complexOf(ElementType type) { return realOf(type) == F64 ? C64 : C32; }

/// The narrowest real type that holds all values of this one, or else the widest.
ElementType realFor(ElementType type) {
  if (!isInteger(type))
    return realOf(type);
  return type <= I8 ? F16 : (type == I16 ? F32 : F64);
}

/// `higher` is at least as wide.
Number commonInteger(Number lower, Number higher) {
  if (!lower.isSigned() && higher.isUnsigned)
    return higher;
  if (!higher.isUnsigned && !(lower.isUnsigned && lower.element == higher.element))
    return higher;
  // A sign needs one more bit than the unsigned type has.
  return {higher.element == I64 ? F64 : static_cast<ElementType>(elementOf({higher.element}) + 1)};
}

Number common(Number lower, Number higher) {
  if (lower.element > higher.element)
    std::swap(lower, higher);
  if (isInteger(higher.element))
    return commonInteger(lower, higher);
  if (lower.element == higher.element || (lower.element <= I8 && higher.element == BF16))
    return higher;
  // Neither half-width type holds the other.
  const ElementType real = std::max(
      {realFor(lower.element), realFor(higher.element), higher.element == BF16 ? F32 : F16});
  return {isComplex(higher.element) ? complexOf(real) : real};
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Number number) {
  return number.isUnsigned ? out << "u" << 8 * sizeOf(number.element) : out << number.element;
}

Number numberOf(int element, bool adapts) {
  require(element >= 0 && element <= kSpargoU64, "unknown element type ", element);
  const auto named = static_cast<SpargoElement>(element);
  return {api::elementOf(named), adapts, api::isUnsigned(named)};
}

int elementOf(Number number) {
  return api::publicType(number.element, {}, "", number.isUnsigned).element;
}

Number promote(Number left, Number right) {
  if (left.adapts == right.adapts) {
    Number both = common(left, right);
    both.adapts = left.adapts;
    return both;
  }
  if (left.adapts)
    std::swap(left, right);
  if (familyOf(right.element) <= familyOf(left.element))
    return left;
  return {familyOf(left.element) == Family::Real ? complexOf(left.element) : right.element};
}

ElementType realOf(ElementType type) { return type == C32 ? F32 : (type == C64 ? F64 : type); }

}  // namespace spargo::frontend
