// The body of a Matrix Market or FROSTT file, formatted by all threads.
#pragma once

#include <cstddef>
#include <string_view>

#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Matrix Market's word for the tensor's values. Many readers lack "unsigned-integer", so that is
/// kept for the one type that "integer" cannot hold.
std::string_view fieldName(const TensorView& tensor);

/// A line for each value, led by `indices` indices from 1. Those past the tensor's rank are 1.
void writeEntries(OutputFile& out, const TensorView& tensor, std::size_t indices);

/// A line for each value of a dense tensor, with the first index running fastest. Rank 2 at most.
void writeColumns(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
