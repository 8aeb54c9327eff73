// Formats as users name them: "csr", "coo/64", "bsr:2x2".
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/format.h"

namespace spargo {

/// For a tensor of this rank. An unknown name, or one for another rank, is an error.
Format parseFormat(std::string_view name, std::size_t rank);

/// Whether the text starts like the name of a format.
bool isFormatName(std::string_view text);

/// "other" for a format that has no name.
std::string nameOf(const Format& format);

}  // namespace spargo
