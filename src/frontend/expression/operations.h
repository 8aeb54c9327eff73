// The functions of elements that index expressions and recorded ops may apply.
#pragma once

#include <optional>
#include <string_view>

#include "frontend/expression/operand.h"

namespace spargo::frontend::expression {

/// How the result's type follows from the operands' common one.
enum class Typing {
  Same,
  Logic,    ///< The same, and Python's booleans stay booleans.
  Counted,  ///< The same, but booleans are taken as i8.
  Inexact,
  RealPart,
  Pair,  ///< The complex type of these parts.
  Bits,  ///< The integer type as wide as this real one, or the reverse.
  Truth,
  Choice,
  Cast,
};

struct Operation {
  std::string_view name;
  int arity;
  Typing typing;
  /// MLIR's op for each kind of operand, then any predicate after a space. It is empty if there is
  /// none, and "=" for the operand itself. Booleans are unsigned, unless `onBool` names another op.
  std::string_view onSigned, onUnsigned, onReal, onComplex, onBool;

  std::string_view opFor(Number type) const;
};

/// Null for an unknown name.
const Operation* findOperation(std::string_view name);

/// The type that a name such as "f32" or "c64" casts to.
std::optional<Number> castTarget(std::string_view name);

}  // namespace spargo::frontend::expression
