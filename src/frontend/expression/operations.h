// The operations of index expressions, and the element types of their results.
#pragma once

#include <optional>
#include <string_view>

#include "compiler/export.h"
#include "support/element_type.h"

namespace spargo::frontend::expression {

/// An element type. One that adapts, as a literal's does, takes the width of what it meets.
struct Number {
  ElementType element;
  bool adapts = false;
};

/// NumPy's common type of the two.
SPARGO_COMPILER_API Number promote(Number left, Number right);

/// The type of a complex number's parts. Any other is its own.
ElementType realOf(ElementType type);

/// How the result's type follows from the operands' common one.
enum class Typing { Same, Inexact, RealPart, Truth, Choice, Cast };

/// When the result is zero, and so need not be stored.
enum class Zero { Never, IfAny, IfFirst, IfAll, IfChosen };

struct Operation {
  std::string_view name;
  int arity;
  Typing typing;
  Zero zero;
  /// MLIR's op for each kind of operand: empty if there is none, and "=" for the operand itself.
  std::string_view onBool, onInteger, onReal, onComplex;

  std::string_view spellingFor(ElementType type) const;
};

/// Null for an unknown name.
const Operation* findOperation(std::string_view name);

/// The type that a name such as "f32" or "c64" casts to.
std::optional<ElementType> castTarget(std::string_view name);

}  // namespace spargo::frontend::expression
