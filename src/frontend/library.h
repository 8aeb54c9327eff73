// Ahead-of-time compilation: a program as a shared library and its C header.
#pragma once

#include <filesystem>
#include <string>

#include "frontend/program.h"

namespace spargo::frontend {

/// Whether the file is named like `libk.so` or `libk.so.1.2`.
SPARGO_COMPILER_API bool namesLibrary(const std::filesystem::path& path);

/// Writes `libNAME.so` and, beside it, `NAME.h`. Each public function F, or the entry that the
/// options name, becomes NAME_F. Host code is for `cpu`, as LLVM names it, or "native". The
/// system's C compiler links it. After a failure old files are as they were.
SPARGO_COMPILER_API void writeLibrary(const Source& source, CompileOptions options,
                                      const std::string& cpu, const std::filesystem::path& path);

}  // namespace spargo::frontend
