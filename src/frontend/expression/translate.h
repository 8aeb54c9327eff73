// From an index expression to a function of linalg ops, for `spargo eval` and for Python.
#pragma once

#include <span>
#include <string>

#include "frontend/expression/operations.h"
#include "frontend/expression/syntax.h"
#include "support/format.h"

namespace spargo::frontend::expression {

struct Operand {
  std::string name;
  Number number;
  Shape shape;  ///< A negative size is not known.
  Format format;
  bool isNumber = false;  ///< Of rank 0: it is a plain number, not a tensor.
};

struct Translation {
  std::string function;  ///< Takes the operands in order. Its types leave every size open.
  Operand result;
};

/// Checks the operands against the statement, and fills in the sizes that follow from others.
void inferSizes(const Statement& statement, std::span<Operand> operands);

/// An operand that is named like the result lends it its type and its memory. Unless `location` is
/// empty, it is every op's, in MLIR's spelling.
SPARGO_COMPILER_API Translation translate(const Statement& statement, std::span<Operand> operands,
                                          const std::string& name, const std::string& location);

}  // namespace spargo::frontend::expression
