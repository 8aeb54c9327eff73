#include "io/input_file.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "io/file_error.h"

namespace spargo::io {

InputFile::InputFile(const std::filesystem::path& path)
    : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (const int number = errno; !file_)
    throw FileError::of(path, "open", number);
  gzbuffer(file_.get(), 32 << 10);
}

std::size_t InputFile::fill(char* to, std::size_t bytes) {
  const int got = gzread(file_.get(), to, std::min<std::size_t>(bytes, 1 << 30));
  if (got > 0)
    return got;
  const int number = errno;
  int status = Z_OK;
  const std::string_view message = gzerror(file_.get(), &status);
  if (status == Z_ERRNO)
    errorNumber_ = number;
  require(status != Z_BUF_ERROR, "the compressed data is truncated");
  require(status == Z_OK, "the compressed data is damaged",
          message.substr(std::min(message.rfind(": "), message.size())));
  return 0;
}

bool InputFile::seek(std::size_t bytes) {
  return gzseek(file_.get(), static_cast<z_off_t>(bytes), SEEK_CUR) >= 0;
}

}  // namespace spargo::io
