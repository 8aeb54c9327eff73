// Compressed data and archives, through libarchive.
#pragma once

#include <filesystem>
#include <memory>

#include "io/input.h"
#include "support/function_ref.h"

namespace spargo::io {

/// Undoes bzip2, xz, zstd, compress and a second gzip, as browsers add, and passes other bytes on.
/// `source` must outlive the result.
std::unique_ptr<Input> openDecompressed(Input& source);

bool isTar(Input& input);
bool isZip(Input& input);

/// Calls `visit(path, contents)` for each plain file of a tar or zip archive. A member's checksum
/// is checked when it is read to its end.
void forEachMember(Input& archive, FunctionRef<void(const std::filesystem::path&, Input&)> visit);

}  // namespace spargo::io
