// The types of what an op takes and gives, and NumPy's rules for mixing them.
#pragma once

#include <string>

#include "compiler/export.h"
#include "support/element_type.h"
#include "support/format.h"

namespace spargo::frontend {

/// An element type. As in MLIR, an unsigned integer is stored like a signed one.
struct Number {
  ElementType element;
  /// It takes the width of what it meets, as a literal or one of Python's numbers does.
  bool adapts = false;
  bool isUnsigned = false;

  Number fixed() const { return {element, false, isUnsigned}; }
  bool isSigned() const { return isInteger(element) && element != ElementType::I1 && !isUnsigned; }
};

/// "u8", "f32", "complex<f64>".
std::ostream& operator<<(std::ostream& out, Number number);

/// From and to the numbers of SpargoElement.
SPARGO_COMPILER_API Number numberOf(int element, bool adapts = false);
SPARGO_COMPILER_API int elementOf(Number number);

/// NumPy's common type of the two.
SPARGO_COMPILER_API Number promote(Number left, Number right);

/// The type of a complex number's parts. Any other is its own.
ElementType realOf(ElementType type);

struct Operand {
  std::string name;
  Number number;
  Shape shape;  ///< A negative size is not known.
  Format format;
  bool isNumber = false;  ///< Of rank 0: it is a plain number, not a tensor.
};

}  // namespace spargo::frontend
