// The symbols under which the stage `generate` leaves its code.
#pragma once

#include <string>

#include "llvm/ADT/StringRef.h"

namespace spargo::compiler {

/// A gpu.module, and later the global that holds its PTX.
inline constexpr llvm::StringLiteral kDeviceCodeName = "spargo.device";

/// Marks the host's copy of a function that hand-written kernels call.
inline constexpr llvm::StringLiteral kKernelHelperAttr = "spargo.kernel_helper";

inline std::string workName(int kernel) { return "work" + std::to_string(kernel); }
inline std::string foldName(int kernel) { return "fold" + std::to_string(kernel); }
inline std::string hostName(const std::string& kernelName) { return "spargo." + kernelName; }

}  // namespace spargo::compiler
