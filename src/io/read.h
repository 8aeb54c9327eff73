// Reads any supported file. Its first bytes tell the format, or else the options or its name.
#pragma once

#include <filesystem>
#include <string>

#include "io/file_format.h"
#include "io/input.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Errors start with "name:line: ", or "name: " for binary files. Where the system fails, they are
/// a FileError.
TensorData readFile(const std::filesystem::path& path, const ReadOptions& options = {});
/// The same from any bytes. A gzip checksum is not checked.
TensorData read(Input& input, const std::string& name, const ReadOptions& options = {});

}  // namespace spargo::io
