// A SpargoKernel as the attribute of spargo.launch: its numbers, less its unused inputs and
// results.
#pragma once

#include <optional>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "spargo/abi_kernels.h"

namespace spargo::compiler {

llvm::SmallVector<int32_t> packRecipe(const SpargoKernel& recipe);
/// Empty if packRecipe cannot have given these numbers.
std::optional<SpargoKernel> unpackRecipe(llvm::ArrayRef<int32_t> numbers);

}  // namespace spargo::compiler
