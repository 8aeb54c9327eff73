// Pieces of IR that speak of the stored entries of sparse tensors.
#pragma once

#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// A sparse tensor's values as a dense vector, and the way back.
mlir::Value createStoredValues(mlir::OpBuilder& builder, mlir::Location location,
                               mlir::Value tensor);
mlir::Value createWithValues(mlir::OpBuilder& builder, mlir::Location location, mlir::Value like,
                             mlir::Value values);

/// A dense vector that has the number once for each of the tensor's stored values.
mlir::Value createForEachEntry(mlir::OpBuilder& builder, mlir::Location location,
                               mlir::Value tensor, mlir::Value number);

/// In a body: `value` where `gate` is present too. Where the gate alone is, that is the gate if
/// `keepsLeft`, and otherwise nothing.
mlir::Value createWhereStored(mlir::OpBuilder& builder, mlir::Location location, mlir::Value gate,
                              mlir::Value value, bool keepsLeft = false);

/// In a body: `number`, which comes from outside, where the element is present.
mlir::Value createIfPresent(mlir::OpBuilder& builder, mlir::Location location, mlir::Value element,
                            mlir::Value number);

}  // namespace spargo::compiler
