#pragma once

#include <optional>

#include "io/line_reader.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Whether the text starts with a banner.
bool isMatrixMarket(LineReader& text);

/// Symmetry is expanded. A `vector` object has rank 1.
TensorData readMatrixMarket(LineReader& text, std::optional<ElementType> type, Share share);

/// Always `general`. A vector becomes one column.
void writeMatrixMarket(OutputFile& out, const TensorView& tensor);

/// For a tensor like this one, with so many entries if it is sparse.
std::string matrixMarketHeader(const TensorView& tensor, std::int64_t entries);

}  // namespace spargo::io
