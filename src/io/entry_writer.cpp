#include "io/entry_writer.h"

#include <algorithm>
#include <charconv>

#include "io/numbers.h"
#include "support/parallel.h"

namespace spargo::io {
namespace {

constexpr std::size_t kMaxIndexChars = 20;

/// `writeLine(text, index)` returns the end of what it wrote, at most `maxChars`.
void writeLines(OutputFile& out, std::int64_t count, std::size_t maxChars,
                FunctionRef<char*(char*, std::int64_t)> writeLine) {
  constexpr std::int64_t kPiece = 1 << 13;
  std::vector<std::string> pieces(threadCount());
  for (std::int64_t first = 0; first < count; first += kPiece * std::ssize(pieces)) {
    const std::int64_t used = std::min(std::ssize(pieces), ceilDiv(count - first, kPiece));
    parallelTasks(used, [&](std::int64_t piece, int) {
      const std::int64_t begin = first + piece * kPiece;
      const std::int64_t end = std::min(count, begin + kPiece);
      std::string& text = pieces[piece];
      text.resize((end - begin) * (maxChars + 1));
      char* next = text.data();
      for (std::int64_t index = begin; index < end; ++index) {
        next = writeLine(next, index);
        *next++ = '\n';
      }
      text.resize(next - text.data());
    });
    for (std::int64_t piece = 0; piece < used; ++piece)
      out.write(pieces[piece]);
  }
}

std::int64_t coordinateOf(const TensorView& tensor, std::int64_t entry, std::size_t dimension) {
  if (dimension >= tensor.shape.size())
    return 0;
  if (tensor.sparse)
    return tensor.coordinates[dimension][entry];
  for (const std::int64_t size : tensor.shape.subspan(dimension + 1))
    entry /= size;
  return entry % tensor.shape[dimension];
}

}  // namespace

std::string_view fieldName(const TensorView& tensor) {
  if (tensor.isUnsigned && tensor.type == ElementType::I64)
    return "unsigned-integer";
  return isInteger(tensor.type) ? "integer" : isComplex(tensor.type) ? "complex" : "real";
}

void writeEntries(OutputFile& out, const TensorView& tensor, std::size_t indices) {
  const ValueWriter writeValue = valueWriter(tensor.type, tensor.isUnsigned);
  const std::size_t bytes = sizeOf(tensor.type);
  const auto writeLine = [&](char* text, std::int64_t entry) {
    for (std::size_t dimension = 0; dimension < indices; ++dimension) {
      const std::int64_t index = coordinateOf(tensor, entry, dimension) + 1;
      text = std::to_chars(text, text + kMaxIndexChars - 1, index).ptr;
      *text++ = ' ';
    }
    return writeValue(text, &tensor.values[entry * bytes]);
  };
  writeLines(out, tensor.count(), indices * kMaxIndexChars + kMaxValueChars, writeLine);
}

void writeColumns(OutputFile& out, const TensorView& tensor) {
  const ValueWriter writeValue = valueWriter(tensor.type, tensor.isUnsigned);
  const std::size_t bytes = sizeOf(tensor.type);
  const std::int64_t rows = tensor.shape.empty() ? 1 : tensor.shape[0];
  const std::int64_t columns = tensor.shape.size() < 2 ? 1 : tensor.shape[1];
  writeLines(out, tensor.count(), kMaxValueChars, [&](char* text, std::int64_t index) {
    return writeValue(text, &tensor.values[(index % rows * columns + index / rows) * bytes]);
  });
}

}  // namespace spargo::io
