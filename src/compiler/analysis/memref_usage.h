#pragma once

#include "mlir/IR/Value.h"

namespace spargo::compiler {

/// What a program may do with a memref and with all that alias it.
struct MemrefUsage {
  bool written = false;
  bool freed = false;
  /// Whether it may be used after `last`.
  bool escapes = false;
  /// The last op in the memref's own block that uses it, or else its definition.
  mlir::Operation* last = nullptr;
};

MemrefUsage usageOf(mlir::OpResult memref);

}  // namespace spargo::compiler
