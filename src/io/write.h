#pragma once

#include "io/file_format.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// The caller commits the file. A tensor for FileFormat::Npy must be dense.
void write(OutputFile& out, FileFormat format, const TensorView& tensor);

}  // namespace spargo::io
