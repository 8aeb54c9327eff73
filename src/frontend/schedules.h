// Scripts of MLIR's transform dialect, which say how stock MLIR is to tile or fuse a program.
#pragma once

#include <string>

namespace spargo::frontend {

/// The text with blanks in their place. They change no result, and Spargo schedules by itself.
std::string withoutSchedules(std::string text);

}  // namespace spargo::frontend
