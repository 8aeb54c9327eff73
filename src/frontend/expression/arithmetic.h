// Builds the scalar ops of an index expression, with NumPy's types and Python's for its numbers.
#pragma once

#include <vector>

#include "frontend/expression/operations.h"
#include "frontend/expression/scalars.h"
#include "frontend/expression/syntax.h"

namespace spargo::frontend::expression {

struct Element {
  mlir::Value value;
  Number number;
  /// In place of a value: a constant that is built once its type is known.
  const Node* literal = nullptr;
};

class Arithmetic {
public:
  Arithmetic(const Statement& statement, Scalars scalars)
      : statement_(statement), scalars_(scalars) {}

  Element evaluate(const Node& node, llvm::function_ref<Element(const Node& access)> read);
  Element apply(const Word& operation, llvm::ArrayRef<Element> operands);
  mlir::Value cast(const Element& element, Number type);

  /// Fails the run if `isNegative` holds of an integer's exponent.
  void refuseNegativePower(mlir::Value isNegative);
  /// Exponents of integers that vary in the body, which cannot end the run. The caller checks them.
  const std::vector<const Node*>& uncheckedExponents() const { return uncheckedExponents_; }

private:
  Element power(const Node& node, llvm::ArrayRef<Element> operands);
  Element multiplyOut(const Element& base, std::int64_t exponent, std::size_t column);
  mlir::Value asSignedExponent(mlir::Value exponent, Number type);
  mlir::Value compareIntegers(const Operation& operation, llvm::ArrayRef<Element> operands);
  void refuseOverflow(const Word& operation, llvm::ArrayRef<Element> operands);

  const Statement& statement_;
  Scalars scalars_;
  std::vector<const Node*> uncheckedExponents_;
};

}  // namespace spargo::frontend::expression
