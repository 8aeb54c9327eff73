// The C that surrounds the functions of an ahead-of-time library.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "spargo/abi.h"

namespace spargo::frontend {

/// How a header starts.
inline constexpr std::string_view kHeaderMark = "// Written by `spargo compile`.";

/// The text with an underscore for each character that C's names cannot have.
std::string cIdentifier(std::string text);

std::string cHeader(const std::string& library, std::span<const SpargoCompiled> functions);

/// Defines what the header declares, and includes nothing of Spargo's.
std::string cDefinitions(const std::string& library, std::span<const SpargoCompiled> functions);

}  // namespace spargo::frontend
