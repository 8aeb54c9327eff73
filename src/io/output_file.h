#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

struct archive;

namespace spargo::io {

/// A file that appears whole or not at all: an old file stays as it is until commit(). A name that
/// ends in .gz, .bz2, .xz, .zst or .Z is compressed. Devices and pipes are written directly, and
/// the empty path is standard output. Each error is a FileError.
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
  void openStream();
  void nameDraft();
  /// Of a call that sets errno, and of one on the stream.
  void check(bool succeeded) const;
  void checkStream(bool succeeded) const;
  [[noreturn]] void failWith(int number) const;

  std::filesystem::path path_;
  /// The path with links followed; empty when writing directly.
  std::filesystem::path target_;
  Draft draft_;
  std::unique_ptr<archive, int (*)(archive*)> stream_;
};

}  // namespace spargo::io
