// Tells the kinds of text apart, and names the files of other programs.
#pragma once

#include <filesystem>

#include "io/file_format.h"
#include "io/input.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Fails with advice if the file is MATLAB's, a spreadsheet's or the like.
void refuseOtherPrograms(Input& input, const std::filesystem::path& name);

TensorData readText(Input& input, const std::filesystem::path& name, const ReadOptions& options);

}  // namespace spargo::io
