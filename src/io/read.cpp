#include "io/read.h"

#include <new>

#include "io/archive.h"
#include "io/file_error.h"
#include "io/input_file.h"
#include "io/line_reader.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/numbers.h"
#include "io/read_text.h"

namespace spargo::io {
namespace {

namespace fs = std::filesystem;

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

TensorData withType(TensorData data, const ReadOptions& options) {
  if (options.type)
    convertValues(data, *options.type);
  return data;
}

bool isNamed(const fs::path& name, const ReadOptions& options, FileFormat format) {
  return options.kind == FileFormat::Unknown && formatOfName(name) == format;
}

/// Reads on to the end, where the checksum is.
TensorData readSingle(Input& input, const fs::path& name, const ReadOptions& options) {
  TensorData data = isNpy(input) || isNamed(name, options, FileFormat::Npy)
                        ? withType(readNpy(input, 0, options.share), options)
                        : readText(input, name, options);
  if (options.share.index == 0)
    input.drain();
  return data;
}

/// Finds an archive's tensor in one pass: it is the member with the best claim, if only one has it.
class Members {
public:
  explicit Members(const ReadOptions& options) : options_(options) {}

  void consider(const fs::path& path, Input& contents) {
    const Claim claim = claimOf(path);
    if (claim == best_ && rival_.empty())
      rival_ = quote(path.string());
    if (claim <= best_)
      return;
    best_ = claim;
    chosen_ = quote(path.string());
    rival_.clear();
    data_ = {};
    failure_.reset();
    try {
      data_ = namingErrors(path, [&] { return readSingle(contents, path, options_); });
    } catch (const Error& error) {
      failure_ = error;
    }
  }

  bool hasKnownFormat() const { return best_ >= Claim::KnownFormat; }

  TensorData take() && {
    require(best_ != Claim::None, "the archive holds no data file");
    require(rival_.empty(), "the archive holds several files, such as ", chosen_, " and ", rival_,
            "; unpack it and name one");
    if (failure_)
      throw Error(*failure_);
    return std::move(data_);
  }

private:
  enum class Claim { None, AnyFile, KnownFormat, Main };

  static Claim claimOf(const fs::path& path) {
    const std::string name = lowerCase(path.filename());
    if (name.starts_with('.') || name.starts_with("readme") || name.starts_with("licen"))
      return Claim::None;
    // SuiteSparse packs NAME/NAME.mtx beside extras such as NAME/NAME_b.mtx, and KONECT out.NAME.
    if (formatOfName(path) == FileFormat::Unknown)
      return name.starts_with("out.") && path.has_parent_path() ? Claim::Main : Claim::AnyFile;
    return path.stem() == path.parent_path().filename() ? Claim::Main : Claim::KnownFormat;
  }

  const ReadOptions& options_;
  Claim best_ = Claim::None;
  std::string chosen_, rival_;
  TensorData data_;
  std::optional<Error> failure_;
};

TensorData readArchive(Input& input, const ReadOptions& options) {
  const bool mayBeNpz = isZip(input);
  NpzArrays arrays(options.share);
  Members members(options);
  forEachMember(input, [&](const fs::path& path, Input& contents) {
    if (mayBeNpz && isNpy(contents))
      arrays.add(path, contents);
    else
      members.consider(path, contents);
  });
  input.drain();
  if (arrays.empty())
    return std::move(members).take();
  require(!members.hasKnownFormat(),
          "the archive holds arrays beside other data files; unpack it and name one");
  return withType(std::move(arrays).decode(), options);
}

TensorData readAny(Input& source, const fs::path& name, const ReadOptions& options) {
  // Arrays are read as fast as memory is copied, and a share of plain text is reached by seeking,
  // so they are spared the way through libarchive.
  const std::unique_ptr<Input> decompressed =
      isNpy(source) || isZip(source) || source.peek(2) == "%%" ? nullptr : openDecompressed(source);
  Input& input = decompressed ? *decompressed : source;
  refuseOtherPrograms(input, name);
  if (isZip(input) || isTar(input))
    return readArchive(input, options);
  require(isNpy(input) || !isNamed(name, options, FileFormat::Npz),
          "not a zip archive, as a .npz file must be");
  return readSingle(input, name, options);
}

}  // namespace

TensorData read(Input& input, const std::string& name, const ReadOptions& options) {
  return namingErrors(name, [&] { return readAny(input, name, options); });
}

TensorData readFile(const fs::path& path, const ReadOptions& options) {
  InputFile file(path);
  try {
    return read(file, path, options);
  } catch (const Error&) {
    if (file.errorNumber() != 0)
      throw FileError::of(path, "read", file.errorNumber());
    throw;
  }
}

}  // namespace spargo::io
