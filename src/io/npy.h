// NumPy's .npy files.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/file_format.h"
#include "io/input.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

bool isNpy(Input& input);

/// The array must fit the memory beside `heldBytes`. A share is a range of its first dimension.
TensorData readNpy(Input& input, std::int64_t heldBytes = 0, Share share = {});
/// A file that holds one ASCII string.
std::string readNpyString(Input& input);

/// All that precedes the row-major elements. `dtype` is NumPy's code, such as "<f8".
std::string npyHeader(std::string_view dtype, std::span<const std::int64_t> shape);
/// Not for bf16, which NumPy lacks.
std::string npyDtype(ElementType type, bool isUnsigned = false);

/// For dense tensors.
void writeNpy(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
