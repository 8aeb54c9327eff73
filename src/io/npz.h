// .npz files: a sparse matrix from scipy.sparse.save_npz, or one dense array from numpy.savez.
#pragma once

#include "io/input.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

TensorData readNpz(Input& input);

/// A sparse tensor is saved in SciPy's COO form.
void writeNpz(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
