#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

struct gzFile_s;

namespace spargo::io {

/// A file that appears whole or not at all: an old file stays as it is until commit(). A name that
/// ends in .gz is compressed. Devices and pipes are written directly, and the empty path is
/// standard output. Errors name the path.
class OutputFile {
public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Fails as the constructor would, and leaves nothing behind.
  static void checkWritable(const std::filesystem::path& path);

  void write(std::string_view bytes);
  /// Puts all bytes on the disk, so that little is left that could fail.
  void finish();
  /// Finishes, and takes the old file's place.
  void commit();

private:
  /// Owns a descriptor, and a temporary name if there is one.
  struct Draft {
    ~Draft();

    int descriptor = -1;
    std::filesystem::path name;
  };

  void openDraft();
  void nameDraft();
  void check(bool succeeded) const;

  std::filesystem::path path_;
  /// The path with links followed; empty when writing directly.
  std::filesystem::path target_;
  Draft draft_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

}  // namespace spargo::io
