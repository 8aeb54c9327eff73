// The commands of `spargo`, after their options have been read. A failure is a spargo::Error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "frontend/program.h"
#include "runtime/core/context.h"
#include "runtime/files/files.h"

namespace spargo::tool {

struct RunSettings {
  std::vector<std::string> arguments;
  std::vector<std::filesystem::path> outputs;
  std::string device = "auto";
  Options options;
  std::uint64_t seed = 0;
  FileHints hints;
  std::filesystem::path stats;
  bool profile = false;
};

void run(const frontend::Source& source, frontend::CompileOptions options, RunSettings settings);

/// The same from an index expression, whose arguments are NAME=VALUE.
void eval(const std::string& expression, const RunSettings& settings);

/// Writes to standard output if `output` is empty.
void compile(const frontend::Source& source, const frontend::CompileOptions& options,
             const std::string& stage, const std::filesystem::path& output);

void explain(const frontend::Source& source, const frontend::CompileOptions& options, bool json);

/// Draws the pattern on standard output if `image` is empty.
void show(const std::filesystem::path& path, FileHints hints, const std::filesystem::path& image);

void info();

}  // namespace spargo::tool
