// Sizes in bytes, and products of sizes that may not fit an integer.
#pragma once

#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// Of a number, or of one element of a shaped type, as a tensor stores it.
unsigned elementBytes(mlir::Type type);

/// Whether the product of the sizes, each an index or an i64, is below 2^bits. It counts in
/// floating point, which cannot wrap, and takes a negative size for a huge one.
mlir::Value createFitsBits(mlir::ImplicitLocOpBuilder& builder, mlir::ValueRange sizes, int bits);

}  // namespace spargo::compiler
