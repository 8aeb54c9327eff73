// FROSTT .tns files. The format itself has no sizes; these add them:
//   # sizes 3 4 5          a first line that other readers skip as a comment
//   3 17, then 3 4 5       MLIR's "extended" header: rank and entry count, then the sizes
#pragma once

#include <optional>

#include "io/line_reader.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Without sizes, a dimension in which the index 0 occurs is counted from 0.
TensorData readFrostt(LineReader& text, std::optional<ElementType> type);

void writeFrostt(OutputFile& out, const TensorView& tensor);
void writeExtendedFrostt(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
