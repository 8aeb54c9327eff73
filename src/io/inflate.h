// Decompression. Data that grows more than 100-fold is refused once it passes 256 MiB.
#pragma once

#include <memory>

#include "io/input.h"

namespace spargo::io {

bool isGzip(Input& input);

/// All the gzip members in `compressed`, which must outlive the result.
std::unique_ptr<Input> openGzip(Input& compressed);

/// One bare deflate stream, as zip archives hold. `compressed` is left just past its end.
std::unique_ptr<Input> openDeflate(Input& compressed);

}  // namespace spargo::io
