#include "io/file_format.h"

#include <algorithm>
#include <utility>

#include "io/boeing.h"
#include "io/line_reader.h"

namespace spargo::io {
namespace {

using enum FileFormat;

constexpr std::string_view kCompressions[] = {".gz", ".bz2", ".xz", ".zst", ".z"};
constexpr std::pair<std::string_view, FileFormat> kExtensions[] = {
    {".mtx", MatrixMarket}, {".mm", MatrixMarket}, {".npy", Npy},        {".npz", Npz},
    {".tns", Frostt},       {".edges", Edges},     {".edgelist", Edges}, {".el", Edges},
    {".wel", Edges},        {".rb", Boeing},       {".hb", Boeing}};

}  // namespace

std::string extensionOf(const std::filesystem::path& path) {
  const std::filesystem::path name = lowerCase(path.filename());
  const bool isCompressed = std::ranges::count(kCompressions, name.extension().string()) > 0;
  return (isCompressed ? name.stem() : name).extension();
}

FileFormat formatOfName(const std::filesystem::path& path) {
  const std::string extension = extensionOf(path);
  for (const auto& [known, format] : kExtensions)
    if (extension == known)
      return format;
  return !extension.empty() && isBoeingType(extension.substr(1)) ? Boeing : Unknown;
}

FileFormat writtenFormatOfName(const std::filesystem::path& path) {
  const FileFormat format = formatOfName(path);
  return format == Edges || format == Boeing ? Unknown : format;
}

FileFormat requireWrittenFormatOfName(const std::filesystem::path& path) {
  const FileFormat format = writtenFormatOfName(path);
  require(format != Unknown, path.string(),
          ": unknown kind of file to write; end the name in .mtx, .npy, .npz or .tns, and to "
          "compress it add .gz, .bz2, .xz or .zst");
  return format;
}

}  // namespace spargo::io
