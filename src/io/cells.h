// A line of a table, as spreadsheets, pandas and R save it.
#pragma once

#include <string_view>

#include "io/line_reader.h"

namespace spargo::io {

/// As a separator, any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

/// The comma, semicolon or bar that ends the line's first cell, or else kBlanks.
char separatorOf(std::string_view line);

/// Sets `cells`, without their quotes, the blanks around them and a comment after them.
void splitCells(std::string_view line, char separator, Words& cells);

}  // namespace spargo::io
