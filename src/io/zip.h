// Zip archives, as far as NumPy writes and reads them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "io/input.h"
#include "io/output_file.h"
#include "support/function_ref.h"

namespace spargo::io {

bool isZip(Input& input);

/// Calls `visit(name, contents)` for each member, and checks its checksum.
void readZip(Input& input, FunctionRef<void(const std::string&, Input&)> visit);

/// Stores members uncompressed, with 64-bit sizes.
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
