// FROSTT .tns files. The format itself has no sizes; these add them:
//   # sizes 3 4 5          a first line that other readers skip as a comment
//   3, then 3 4 5          the rank, then the sizes
//   3 17, then 3 4 5       MLIR's "extended" header: rank and entry count, then the sizes
#pragma once

#include "io/file_format.h"
#include "io/line_reader.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Whether the text starts with one of those headers, and so can be no edge list.
bool hasFrosttHeader(LineReader& text);

TensorData readFrostt(LineReader& text, const ReadOptions& options);

void writeFrostt(OutputFile& out, const TensorView& tensor);
void writeExtendedFrostt(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
