#include "io/read_text.h"

#include "io/boeing.h"
#include "io/edge_list.h"
#include "io/frostt.h"
#include "io/matrix_market.h"

namespace spargo::io {
namespace {

using enum FileFormat;

constexpr const char* kMatlabAdvice =
    "load it with scipy.io.loadmat (version 7.3: h5py) and save one matrix with scipy.io.mmwrite "
    "or scipy.sparse.save_npz";

/// Looks ahead, and leaves the text where it was.
FileFormat formatOfText(LineReader& text, const std::filesystem::path& name, FileFormat stated) {
  const auto looksLike = [&](auto* recognise) {
    const LineReader::Place start = text.place();
    const bool found = recognise(text);
    text.rewind(start);
    return found;
  };
  if (looksLike(isMatrixMarket))
    return MatrixMarket;
  if (stated != Unknown)
    return stated;
  if (looksLike(isBoeing))
    return Boeing;
  if (const FileFormat named = formatOfName(name); named != Unknown)
    return named;
  require(extensionOf(name) != ".mat", "Spargo does not read MATLAB's or Octave's .mat files; ",
          kMatlabAdvice);
  return looksLike(hasFrosttHeader) ? Frostt : Unknown;
}

}  // namespace

void refuseOtherPrograms(Input& input, const std::filesystem::path& name) {
  const std::string extension = extensionOf(name);
  const bool isWorkbook = extension == ".xlsx" || extension == ".xls" || extension == ".ods";
  const std::string_view start = input.peek(128);
  const bool isBinary = start.find('\0') != std::string_view::npos;
  if (start.starts_with("MATLAB ") && start.substr(0, 19).ends_with("MAT-file"))
    fail(ErrorKind::InvalidInput, "this is a MATLAB .mat file, which Spargo does not read; ",
         kMatlabAdvice);
  require(!isWorkbook || !isBinary,
          "this is a spreadsheet's workbook, which Spargo does not read; save the sheet as CSV");
  require(!start.starts_with("\x89HDF"), "this is an HDF5 file, which Spargo does not read; load ",
          "it with h5py and save the matrix with scipy.sparse.save_npz");
}

TensorData readText(Input& input, const std::filesystem::path& name, const ReadOptions& options) {
  LineReader text(input);
  const bool isBinary = input.peek(512).find('\0') != std::string_view::npos;
  require(!isBinary || extensionOf(name) == ".mat",
          "the file holds binary data of no format that Spargo reads here; it reads NumPy's .npy "
          "and .npz, and text, but no archive or compressed file within an archive");
  const FileFormat format = formatOfText(text, name, options.kind);
  if (format != MatrixMarket && options.share.index > 0)
    return {};
  switch (format) {
  case MatrixMarket: return readMatrixMarket(text, options.type, options.share);
  case Frostt: return readFrostt(text, options);
  case Boeing: return readBoeing(text, options.type);
  default: return readEdgeList(text, {options.type, format, options.base});
  }
}

}  // namespace spargo::io
