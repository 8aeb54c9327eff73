// Reads any supported file. Its first bytes tell the format, or else its name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/input.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Values get `type` if it is set. Errors start with "name:line: ", or "name: " for binary files.
TensorData read(Input& input, const std::string& name, std::optional<ElementType> type = {});
TensorData readFile(const std::filesystem::path& path, std::optional<ElementType> type = {});

}  // namespace spargo::io
