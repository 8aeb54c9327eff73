// A program's machine code, and the folder that keeps it from one process to the next.
#pragma once

#include <optional>
#include <string>

#include "frontend/program.h"

namespace spargo::frontend {

struct MachineCode {
  std::string entry;
  std::string object;  ///< An ELF object file.
};

/// The place of one program in CompileOptions::cacheFolder. Its name follows from the source, the
/// options, the processor and this build of the compiler.
class CacheEntry {
public:
  CacheEntry(const Source& source, const CompileOptions& options);

  /// Empty if the entry is missing or damaged.
  std::optional<MachineCode> load() const;
  /// Replaces the entry at once, or does nothing if the folder cannot be written.
  void store(const MachineCode& code) const;

private:
  std::string key_;
  std::filesystem::path path_;
};

}  // namespace spargo::frontend
