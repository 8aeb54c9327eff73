// MLIR's output formats, whatever the locale.
#pragma once

#include <string>
#include <string_view>

#include "stock/helpers/memref.h"
#include "support/element_type.h"

namespace spargo {

void printText(std::string_view text);

/// As printf's %g.
std::string formatReal(double value);

/// Indices are I64 shown without a sign.
std::string formatElement(const std::byte* element, ElementType type, bool isIndex);

/// "base@ = 0x... rank = 1 offset = 0 sizes = [4] strides = [1]"
std::string formatMemrefLayout(const Memref& memref);

/// The layout, then the elements in nested brackets.
std::string formatMemref(const Memref& memref, ElementType type, bool isIndex);

}  // namespace spargo
