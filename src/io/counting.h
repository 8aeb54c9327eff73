// Where indices start and end, in the formats that need not say: FROSTT and edge lists.
#pragma once

#include <vector>

#include "io/entry_reader.h"
#include "io/file_format.h"

namespace spargo::io {

/// The comment lines that lead the text, which stays where it was.
std::vector<Words> leadingComments(LineReader& text);

/// What a comment "# base 0" says, or else `otherwise`.
Base statedBase(const std::vector<Words>& comments, Base otherwise);

/// Makes the coordinates count from 0, and sets the shape: to `sizes`, within which they must lie,
/// or else to the least that holds them. Base::Auto is 0 if each dimension holds a 0, 1 if none
/// does, and otherwise an error.
void settleCoordinates(Entries& entries, Base base, const std::optional<Indices>& sizes);

}  // namespace spargo::io
