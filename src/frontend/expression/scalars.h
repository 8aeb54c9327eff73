// Builds scalar ops, each where it belongs: in a kernel's body if it depends on an element there,
// and otherwise before the kernel.
#pragma once

#include "frontend/expression/operand.h"
#include "mlir/IR/Builders.h"

namespace spargo::frontend::expression {

class Scalars {
public:
  /// With no body, all ops go to the builder.
  explicit Scalars(mlir::ImplicitLocOpBuilder& outside, mlir::Block* body = nullptr)
      : outside_(outside), body_(body) {}

  /// `op` is spelled as in Operation.
  mlir::Value create(llvm::StringRef op, mlir::ValueRange operands, mlir::Type result);
  /// In an integer type, an infinity stands for the end of its range.
  mlir::Value constant(double value, Number type);
  mlir::Value integer(std::int64_t value, ElementType type);
  /// As NumPy's astype. A number that adapts must fit an integer type.
  mlir::Value cast(mlir::Value value, Number from, Number to);
  /// Ends the run with this message unless the condition, which must not vary, holds.
  void require(mlir::Value condition, const std::string& message);

  bool varies(mlir::Value value) const { return body_ && value.getParentBlock() == body_; }
  mlir::Type type(ElementType element) const;
  mlir::MLIRContext* context() const { return outside_.getContext(); }

private:
  mlir::Value castReal(mlir::Value value, Number from, Number to);
  void requireFit(mlir::Value value, Number from, Number to);

  mlir::ImplicitLocOpBuilder& outside_;
  mlir::Block* body_;
};

}  // namespace spargo::frontend::expression
