#pragma once

#include "llvm/ADT/StringRef.h"

namespace spargo::compiler {

/// On a result of a public function: its signless integers are meant as unsigned.
inline constexpr llvm::StringLiteral kUnsignedAttr = "spargo.unsigned";

}  // namespace spargo::compiler
