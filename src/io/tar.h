#pragma once

#include <string>

#include "io/input.h"
#include "support/function_ref.h"

namespace spargo::io {

bool isTar(Input& input);

/// Calls `visit(path, contents)` for each plain file.
void readTar(Input& input, FunctionRef<void(const std::string&, Input&)> visit);

}  // namespace spargo::io
