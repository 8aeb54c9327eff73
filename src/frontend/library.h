// Ahead-of-time compilation: a program as a shared library and its C header.
#pragma once

#include <filesystem>
#include <string>

#include "frontend/program.h"

namespace spargo::frontend {

/// Writes `libNAME.so` and, beside it, `NAME.h`. Each public function F, or the entry that the
/// options name, becomes NAME_F. Host code is for `cpu`, as LLVM names it, or "native". The
/// system's C compiler links it. After a failure old files are as they were.
SPARGO_COMPILER_API void writeLibrary(const Source& source, CompileOptions options,
                                      const std::string& cpu, const std::filesystem::path& path);

}  // namespace spargo::frontend
