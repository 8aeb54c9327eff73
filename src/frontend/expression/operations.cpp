#include "frontend/expression/operations.h"

#include <algorithm>
#include <iterator>

namespace spargo::frontend::expression {
namespace {

using enum Typing;

constexpr std::string_view kNone = "none";

constexpr Operation kOperations[] = {
    {"add", 2, Same, "arith.addi", "arith.addi", "arith.addf", "complex.add", "arith.ori"},
    {"sub", 2, Same, "arith.subi", "arith.subi", "arith.subf", "complex.sub", kNone},
    {"mul", 2, Same, "arith.muli", "arith.muli", "arith.mulf", "complex.mul", "arith.andi"},
    {"div", 2, Inexact, "", "", "arith.divf", "complex.div"},
    {"floordiv", 2, Same, "arith.floordivsi"},
    {"pow", 2, Counted, "math.ipowi", "math.ipowi", "math.powf", "complex.pow"},
    {"max", 2, Logic, "arith.maxsi", "arith.maxui", "arith.maximumf", "", "arith.ori"},
    {"min", 2, Logic, "arith.minsi", "arith.minui", "arith.minimumf", "", "arith.andi"},
    {"and", 2, Logic, "arith.andi", "arith.andi"},
    {"or", 2, Logic, "arith.ori", "arith.ori"},
    {"xor", 2, Logic, "arith.xori", "arith.xori"},
    {"eq", 2, Truth, "arith.cmpi eq", "arith.cmpi eq", "arith.cmpf oeq", "complex.eq"},
    {"ne", 2, Truth, "arith.cmpi ne", "arith.cmpi ne", "arith.cmpf une", "complex.neq"},
    {"lt", 2, Truth, "arith.cmpi slt", "arith.cmpi ult", "arith.cmpf olt"},
    {"le", 2, Truth, "arith.cmpi sle", "arith.cmpi ule", "arith.cmpf ole"},
    {"gt", 2, Truth, "arith.cmpi sgt", "arith.cmpi ugt", "arith.cmpf ogt"},
    {"ge", 2, Truth, "arith.cmpi sge", "arith.cmpi uge", "arith.cmpf oge"},
    {"where", 3, Choice, "arith.select", "arith.select", "arith.select", "arith.select"},
    {"neg", 1, Same, "arith.subi", "arith.subi", "arith.negf", "complex.neg", kNone},
    {"abs", 1, RealPart, "math.absi", "=", "math.absf", "complex.abs"},
    {"real", 1, RealPart, "=", "=", "=", "complex.re"},
    {"imag", 1, RealPart, "", "", "", "complex.im"},
    {"conj", 1, Logic, "=", "=", "=", "complex.conj"},
    {"floor", 1, Same, "=", "=", "math.floor"},
    {"ceil", 1, Same, "=", "=", "math.ceil"},
    {"sqrt", 1, Inexact, "", "", "math.sqrt", "complex.sqrt"},
    {"exp", 1, Inexact, "", "", "math.exp", "complex.exp"},
    {"expm1", 1, Inexact, "", "", "math.expm1", "complex.expm1"},
    {"log", 1, Inexact, "", "", "math.log", "complex.log"},
    {"log1p", 1, Inexact, "", "", "math.log1p", "complex.log1p"},
    {"sin", 1, Inexact, "", "", "math.sin", "complex.sin"},
    {"cos", 1, Inexact, "", "", "math.cos", "complex.cos"},
    {"tanh", 1, Inexact, "", "", "math.tanh", "complex.tanh"},
    {"tan", 1, Inexact, "", "", "math.tan", "complex.tan"},
    {"sinh", 1, Inexact, "", "", "math.sinh"},
    {"cosh", 1, Inexact, "", "", "math.cosh"},
    {"asin", 1, Inexact, "", "", "math.asin"},
    {"acos", 1, Inexact, "", "", "math.acos"},
    {"atan", 1, Inexact, "", "", "math.atan"},
    {"asinh", 1, Inexact, "", "", "math.asinh"},
    {"acosh", 1, Inexact, "", "", "math.acosh"},
    {"atanh", 1, Inexact, "", "", "math.atanh"},
    {"exp2", 1, Inexact, "", "", "math.exp2"},
    {"log2", 1, Inexact, "", "", "math.log2"},
    {"log10", 1, Inexact, "", "", "math.log10"},
    {"cbrt", 1, Inexact, "", "", "math.cbrt"},
    {"trunc", 1, Same, "=", "=", "math.trunc"},
    {"rint", 1, Inexact, "", "", "math.roundeven"},
    {"atan2", 2, Inexact, "", "", "math.atan2"},
    {"copysign", 2, Inexact, "", "", "math.copysign"},
    // No expression can spell these. Python writes functions with them, and guards their operands.
    {"raw.div", 2, Counted, "arith.divsi", "arith.divui"},
    {"raw.rem", 2, Counted, "arith.remsi", "arith.remui", "arith.remf"},
    {"raw.shl", 2, Counted, "arith.shli", "arith.shli"},
    {"raw.shr", 2, Counted, "arith.shrsi", "arith.shrui"},
    {"raw.pair", 2, Pair, "", "", "complex.create"},
    {"raw.bits", 1, Bits, "arith.bitcast", "", "arith.bitcast"},
};

constexpr Operation kCast = {"a cast", 1, Cast};
/// In the order of SpargoElement.
constexpr std::string_view kCastNames[] = {"i1",  "i8",  "i16", "i32", "i64", "f16", "bf16", "f32",
                                           "f64", "c32", "c64", "u8",  "u16", "u32", "u64"};

}  // namespace

std::string_view Operation::opFor(Number type) const {
  if (type.element == ElementType::I1 && !onBool.empty())
    return onBool == kNone ? "" : onBool;
  if (isInteger(type.element))
    return type.isSigned() ? onSigned : onUnsigned;
  return isComplex(type.element) ? onComplex : onReal;
}

const Operation* findOperation(std::string_view name) {
  if (castTarget(name))
    return &kCast;
  const Operation* found = std::ranges::find(kOperations, name, &Operation::name);
  return found == std::end(kOperations) ? nullptr : found;
}

std::optional<Number> castTarget(std::string_view name) {
  const auto* found = std::ranges::find(kCastNames, name);
  if (found == std::end(kCastNames))
    return std::nullopt;
  return numberOf(found - kCastNames);
}

}  // namespace spargo::frontend::expression
