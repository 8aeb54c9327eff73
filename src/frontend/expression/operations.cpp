#include "frontend/expression/operations.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace spargo::frontend::expression {
namespace {

using enum ElementType;
using enum Typing;
using enum Zero;

constexpr Operation kOperations[] = {
    {"add", 2, Same, IfAll, "arith.ori", "arith.addi", "arith.addf", "complex.add"},
    {"sub", 2, Same, IfAll, "", "arith.subi", "arith.subf", "complex.sub"},
    {"mul", 2, Same, IfAny, "arith.andi", "arith.muli", "arith.mulf", "complex.mul"},
    {"div", 2, Inexact, IfFirst, "", "", "arith.divf", "complex.div"},
    {"pow", 2, Same, Never, "", "math.ipowi", "math.powf", "complex.pow"},
    {"max", 2, Same, IfAll, "arith.ori", "arith.maxsi", "arith.maximumf", ""},
    {"min", 2, Same, IfAll, "arith.andi", "arith.minsi", "arith.minimumf", ""},
    {"and", 2, Same, IfAny, "arith.andi", "arith.andi", "", ""},
    {"or", 2, Same, IfAll, "arith.ori", "arith.ori", "", ""},
    {"xor", 2, Same, IfAll, "arith.xori", "arith.xori", "", ""},
    {"eq", 2, Truth, Never, "arith.cmpi eq,", "arith.cmpi eq,", "arith.cmpf oeq,", "complex.eq"},
    {"ne", 2, Truth, Never, "arith.cmpi ne,", "arith.cmpi ne,", "arith.cmpf une,", "complex.neq"},
    {"lt", 2, Truth, Never, "arith.cmpi ult,", "arith.cmpi slt,", "arith.cmpf olt,", ""},
    {"le", 2, Truth, Never, "arith.cmpi ule,", "arith.cmpi sle,", "arith.cmpf ole,", ""},
    {"gt", 2, Truth, Never, "arith.cmpi ugt,", "arith.cmpi sgt,", "arith.cmpf ogt,", ""},
    {"ge", 2, Truth, Never, "arith.cmpi uge,", "arith.cmpi sge,", "arith.cmpf oge,", ""},
    {"where", 3, Choice, IfChosen, "arith.select", "arith.select", "arith.select", "arith.select"},
    {"neg", 1, Same, IfAll, "", "arith.subi", "arith.negf", "complex.neg"},
    {"abs", 1, RealPart, IfAll, "=", "math.absi", "math.absf", "complex.abs"},
    {"real", 1, RealPart, IfAll, "=", "=", "=", "complex.re"},
    {"imag", 1, RealPart, IfAll, "", "", "", "complex.im"},
    {"conj", 1, Same, IfAll, "=", "=", "=", "complex.conj"},
    {"floor", 1, Same, IfAll, "=", "=", "math.floor", ""},
    {"ceil", 1, Same, IfAll, "=", "=", "math.ceil", ""},
    {"sqrt", 1, Inexact, IfAll, "", "", "math.sqrt", "complex.sqrt"},
    {"exp", 1, Inexact, Never, "", "", "math.exp", "complex.exp"},
    {"expm1", 1, Inexact, IfAll, "", "", "math.expm1", "complex.expm1"},
    {"log", 1, Inexact, Never, "", "", "math.log", "complex.log"},
    {"log1p", 1, Inexact, IfAll, "", "", "math.log1p", "complex.log1p"},
    {"sin", 1, Inexact, IfAll, "", "", "math.sin", "complex.sin"},
    {"cos", 1, Inexact, Never, "", "", "math.cos", "complex.cos"},
    {"tanh", 1, Inexact, IfAll, "", "", "math.tanh", "complex.tanh"},
};

constexpr Operation kCast = {"a cast", 1, Cast, IfAll, "=", "=", "=", "="};
/// In the order of ElementType.
constexpr std::string_view kCastNames[] = {"i1",   "i8",  "i16", "i32", "i64", "f16",
                                           "bf16", "f32", "f64", "c32", "c64"};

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

ElementType common(ElementType left, ElementType right) {
  const auto [lower, higher] = std::minmax(left, right);
  if (isInteger(higher) || lower == higher || (lower <= I8 && higher == BF16))
    return higher;
  // Neither half-width type holds the other.
  const ElementType real = std::max({realFor(lower), realFor(higher), higher == BF16 ? F32 : F16});
  return isComplex(higher) ? complexOf(real) : real;
}

}  // namespace

ElementType realOf(ElementType type) { return type == C32 ? F32 : (type == C64 ? F64 : type); }

Number promote(Number left, Number right) {
  if (left.adapts == right.adapts)
    return {common(left.element, right.element), left.adapts};
  if (left.adapts)
    std::swap(left, right);
  if (familyOf(right.element) <= familyOf(left.element))
    return left;
  return {familyOf(left.element) == Family::Real ? complexOf(left.element) : right.element};
}

std::string_view Operation::spellingFor(ElementType type) const {
  switch (familyOf(type)) {
  case Family::Bool: return onBool;
  case Family::Integer: return onInteger;
  case Family::Real: return onReal;
  case Family::Complex: break;
  }
  return onComplex;
}

const Operation* findOperation(std::string_view name) {
  if (castTarget(name))
    return &kCast;
  const Operation* found = std::ranges::find(kOperations, name, &Operation::name);
  return found == std::end(kOperations) ? nullptr : found;
}

std::optional<ElementType> castTarget(std::string_view name) {
  const auto* found = std::ranges::find(kCastNames, name);
  if (found == std::end(kCastNames))
    return std::nullopt;
  return static_cast<ElementType>(found - kCastNames);
}

}  // namespace spargo::frontend::expression
