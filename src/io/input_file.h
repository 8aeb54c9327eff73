#pragma once

#include <filesystem>
#include <memory>

#include "io/input.h"

struct gzFile_s;

namespace spargo::io {

/// A file or a pipe. zlib undoes gzip here, as libarchive would not check its checksum.
class InputFile : public Input {
public:
  explicit InputFile(const std::filesystem::path& path);

  /// The errno of a read that failed, or 0.
  int errorNumber() const { return errorNumber_; }

private:
  std::size_t fill(char* to, std::size_t bytes) override;
  bool seek(std::size_t bytes) override;

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  int errorNumber_ = 0;
};

}  // namespace spargo::io
