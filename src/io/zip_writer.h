#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "io/output_file.h"

namespace spargo::io {

/// Stores members uncompressed, with 64-bit sizes and checksums before the data, so that a reader
/// of a pipe need not search for a member's end.
class ZipWriter {
public:
  explicit ZipWriter(OutputFile& out) : out_(out) {}

  /// The member's contents are the parts, one after another.
  void add(std::string_view name, std::initializer_list<std::string_view> parts);
  void finish();

private:
  OutputFile& out_;
  std::string directory_;
  std::uint64_t members_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace spargo::io
