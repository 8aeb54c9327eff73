// MLIR's types as spargo/abi.h describes them to the runtime.
#pragma once

#include <optional>
#include <string>

#include "mlir/IR/BuiltinTypes.h"
#include "spargo/abi.h"
#include "support/element_type.h"

namespace spargo::compiler {

/// On a parameter of a public function: SpargoSlot::impliedSizes, as an array of i64.
inline constexpr llvm::StringLiteral kImpliedSizesAttr = "spargo.implied_sizes";

/// Followed by a function's name, the symbols of its SpargoEntry and its signature.
inline constexpr llvm::StringLiteral kEntryPrefix = "spargo.entry.";
inline constexpr llvm::StringLiteral kSignaturePrefix = "spargo.signature.";

/// Empty for a type that the runtime does not have. `index` is I64.
std::optional<ElementType> runtimeElementType(mlir::Type type);

/// Why a SpargoType cannot describe this type. Empty if one can.
llvm::StringRef whyNoAbiType(mlir::Type type);

/// For a scalar or a ranked tensor that whyNoAbiType accepts.
SpargoType abiType(mlir::Type type);
/// Its bytes, less the levels that it does not use.
std::string abiTypeBytes(mlir::Type type);

}  // namespace spargo::compiler
