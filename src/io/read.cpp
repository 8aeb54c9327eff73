#include "io/read.h"

#include <new>

#include "io/file_format.h"
#include "io/frostt.h"
#include "io/inflate.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/numbers.h"
#include "io/tar.h"
#include "io/zip.h"

namespace spargo::io {
namespace {

using Wanted = std::optional<ElementType>;

TensorData namingErrors(const std::string& name, FunctionRef<TensorData()> read) {
  try {
    return read();
  } catch (const LineError& error) {
    throw error.at(concat(name, ":", error.line));
  } catch (const Error& error) {
    throw error.at(name);
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::OutOfMemory, name, ": not enough memory to read the file");
  }
}

TensorData readText(Input& input, const std::string& name, Wanted type) {
  LineReader text(input);
  const LineReader::Place start = text.place();
  const Words first = text.nextWords();
  text.rewind(start);
  const std::optional<FileFormat> named = formatOfName(name);
  const bool isFrostt = named ? named == FileFormat::Frostt : !first.empty() && first[0][0] == '#';
  return isFrostt && !isMatrixMarketBanner(first) ? readFrostt(text, type)
                                                  : readMatrixMarket(text, type);
}

/// SuiteSparse's archives hold NAME/NAME.mtx, and extras such as NAME/NAME_b.mtx.
TensorData readArchive(Input& input, Wanted type) {
  std::optional<TensorData> matrix;
  std::string others;
  readTar(input, [&](const std::filesystem::path& path, Input& contents) {
    if (path.extension() != ".mtx")
      return;
    if (path.stem() != path.parent_path().filename()) {
      others = concat(", but found only files such as ", quote(path.string()));
      return;
    }
    require(!matrix, "the archive holds several matrices; unpack it and name one");
    matrix = namingErrors(path, [&] { return readText(contents, path, type); });
  });
  require(matrix.has_value(), "expected NAME/NAME.mtx in the archive, as SuiteSparse packs it",
          others, "; unpack it and name the file");
  return std::move(*matrix);
}

TensorData readUncompressed(Input& input, const std::string& name, Wanted type) {
  const std::optional<FileFormat> named = formatOfName(name);
  if (isNpy(input) || isZip(input) || named == FileFormat::Npy || named == FileFormat::Npz) {
    const bool isArchive = isZip(input) || (!isNpy(input) && named == FileFormat::Npz);
    TensorData data = isArchive ? readNpz(input) : readNpy(input);
    if (type)
      convertValues(data, *type);
    return data;
  }
  return isTar(input) ? readArchive(input, type) : readText(input, name, type);
}

void refuseOtherCompression(Input& input) {
  constexpr std::pair<std::string_view, const char*> kMarks[] = {{"BZh", "bzip2"},
                                                                 {"\xfd"
                                                                  "7zXZ",
                                                                  "xz"},
                                                                 {"\x28\xb5\x2f\xfd", "zstd"}};
  for (const auto& [mark, program] : kMarks)
    require(input.peek(mark.size()) != mark, "the file is compressed with ", program,
            "; decompress it, or use gzip");
}

TensorData readAny(Input& input, const std::string& name, Wanted type) {
  refuseOtherCompression(input);
  return isGzip(input) ? readUncompressed(*openGzip(input), name, type)
                       : readUncompressed(input, name, type);
}

}  // namespace

TensorData read(Input& input, const std::string& name, Wanted type) {
  return namingErrors(name, [&] { return readAny(input, name, type); });
}

TensorData readFile(const std::filesystem::path& path, Wanted type) {
  return namingErrors(path, [&] { return readAny(*openFile(path), path, type); });
}

}  // namespace spargo::io
