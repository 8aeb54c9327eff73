// What the vendor's libraries have in common.
#pragma once

#include <library_types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/element_type.h"

namespace spargo::cuda {

/// Where a toolkit library may be: on the loader's path, under CUDA_HOME, or in /usr/local/cuda.
std::vector<std::string> toolkitCandidates(const std::string& fileName);

/// Empty for the types that no vendor library has.
std::optional<cudaDataType> vendorType(ElementType type);

}  // namespace spargo::cuda
