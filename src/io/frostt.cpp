#include "io/frostt.h"

#include <algorithm>
#include <limits>

#include "io/entry_reader.h"
#include "io/entry_writer.h"

namespace spargo::io {
namespace {

bool readSizesComment(LineReader& text, EntryLayout& layout) {
  const Words words = text.nextWords();
  const auto isDigits = [](const std::string& word) {
    return word.find_first_not_of("0123456789") == std::string::npos;
  };
  if (words.size() < 2 || words[0] != "#" || words[1] != "sizes" ||
      !std::all_of(words.begin() + 2, words.end(), isDigits))
    return false;
  layout.sizes = parseSizes({words.begin() + 2, words.end()}, text.place().line);
  const LineReader::Place end = text.place();
  const Words next = text.nextWords();
  text.rewind(end);
  if (next == Words{"#", "values", "integer"})
    layout.field = Field::Integer;
  if (next == Words{"#", "values", "unsigned-integer"})
    layout.field = Field::Unsigned;
  return true;
}

bool readExtendedHeader(LineReader& text, EntryLayout& layout) {
  const Words first = text.nextDataWords();
  const std::int64_t firstLine = text.place().line;
  const Words second = text.nextDataWords();
  const LineReader::Place end = text.place();
  if (first.size() != 2 || second.empty() || first[0] != std::to_string(second.size()))
    return false;
  if (second.size() == 2) {
    // A matrix's header looks like two entries of a vector, until the third line.
    const std::size_t third = text.nextDataWords().size();
    if (third == 2 || (third == 0 && first[1] != "0"))
      return false;
    text.rewind(end);
  }
  layout.count = parseSizes(first, firstLine)[1];
  layout.sizes = parseSizes(second, end.line);
  return true;
}

void inferShape(Entries& entries) {
  TensorData& data = entries.data;
  data.shapeIsStated = false;
  for (Indices& indices : data.coordinates) {
    if (std::ranges::min(indices) < 0)
      for (std::int64_t& index : indices)
        ++index;
    const auto largest = std::ranges::max_element(indices);
    if (*largest == std::numeric_limits<std::int64_t>::max())
      throw LineError(entries.lines.of(largest - indices.begin()), "the index is too large");
    data.shape.push_back(*largest + 1);
  }
}

std::string formatSizes(const TensorView& tensor) {
  std::string text;
  for (const std::int64_t size : tensor.shape)
    text += concat(text.empty() ? "" : " ", size);
  return text;
}

}  // namespace

TensorData readFrostt(LineReader& text, std::optional<ElementType> type) {
  EntryLayout layout;
  const LineReader::Place start = text.place();
  const auto tryHeader = [&](auto* readHeader) {
    const bool found = readHeader(text, layout);
    if (!found)
      text.rewind(start);
    return found;
  };
  const bool hasSizes = tryHeader(&readSizesComment) || tryHeader(&readExtendedHeader);

  const LineReader::Place body = text.place();
  const std::size_t numbers = text.nextDataWords().size();
  const std::int64_t line = std::max<std::int64_t>(text.place().line, 1);
  if (!hasSizes && numbers < 2)
    throw LineError(line, "expected an entry: its indices, then its value, with spaces between");
  text.rewind(body);
  layout.rank = hasSizes ? layout.sizes.size() : numbers - 1;
  if (layout.rank > kMaxRank)
    throw LineError(line, concat("rank ", layout.rank, " is past the limit of ", kMaxRank));
  if (numbers == layout.rank + 2)
    layout.field = Field::Complex;

  Entries entries = readEntries(text, layout, type);
  entries.data.sparse = true;
  entries.data.shape = layout.sizes;
  if (!hasSizes)
    inferShape(entries);
  return std::move(entries.data);
}

void writeFrostt(OutputFile& out, const TensorView& tensor) {
  out.write(concat("# sizes ", formatSizes(tensor), "\n"));
  if (isInteger(tensor.type))
    out.write(concat("# values ", fieldName(tensor), "\n"));
  writeEntries(out, tensor, tensor.shape.size());
}

void writeExtendedFrostt(OutputFile& out, const TensorView& tensor) {
  out.write(concat("# extended FROSTT format\n", tensor.shape.size(), " ", tensor.count(), "\n",
                   formatSizes(tensor), "\n"));
  writeEntries(out, tensor, tensor.shape.size());
}

}  // namespace spargo::io
