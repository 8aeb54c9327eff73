#include "io/file_format.h"

#include "io/line_reader.h"

namespace spargo::io {

std::optional<FileFormat> formatOfName(const std::filesystem::path& path) {
  const std::filesystem::path name = lowerCase(path.filename());
  const std::string extension = (name.extension() == ".gz" ? name.stem() : name).extension();
  if (extension == ".mtx" || extension == ".mm")
    return FileFormat::MatrixMarket;
  if (extension == ".npy")
    return FileFormat::Npy;
  if (extension == ".npz")
    return FileFormat::Npz;
  if (extension == ".tns")
    return FileFormat::Frostt;
  return std::nullopt;
}

FileFormat requireFormatOfName(const std::filesystem::path& path) {
  const std::optional<FileFormat> format = formatOfName(path);
  require(format.has_value(), path.string(),
          ": unknown kind of file; end the name in .mtx, .mtx.gz, .npy, .npz, .tns or .tns.gz");
  return *format;
}

}  // namespace spargo::io
