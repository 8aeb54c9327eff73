#pragma once

#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// As scipy.sparse.save_npz saves an array in the tensor's order, or numpy.savez a dense one.
void writeNpz(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
