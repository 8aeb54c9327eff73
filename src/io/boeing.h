// Rutherford-Boeing files, and Harwell-Boeing's, which differ only in their right-hand sides.
#pragma once

#include <optional>
#include <string>

#include "io/line_reader.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Whether these are the three letters of a matrix's type, such as "rua".
bool isBoeingType(const std::string& word);

/// Whether the text starts with such a file's header.
bool isBoeing(LineReader& text);

/// Symmetry is expanded, and right-hand sides are left out.
TensorData readBoeing(LineReader& text, std::optional<ElementType> type);

}  // namespace spargo::io
