#pragma once

#include <optional>
#include <string>

#include "io/line_reader.h"
#include "io/output_file.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Whether a file whose first words are these is a Matrix Market file.
bool isMatrixMarketBanner(const Words& words);

/// Symmetry is expanded. A `vector` object has rank 1.
TensorData readMatrixMarket(LineReader& text, std::optional<ElementType> type);

/// Always `general`. A vector becomes one column.
void writeMatrixMarket(OutputFile& out, const TensorView& tensor);

}  // namespace spargo::io
