#include "io/frostt.h"

#include <algorithm>

#include "io/counting.h"
#include "io/entry_reader.h"
#include "io/entry_writer.h"
#include "io/numbers.h"

namespace spargo::io {
namespace {

struct FrosttHeader {
  Indices sizes;
  std::optional<std::int64_t> count;
};

std::optional<FrosttHeader> readSizesComment(LineReader& text) {
  for (Words words = text.nextWords(); words.size() > 1 && words[0] == "#";
       words = text.nextWords()) {
    if (words[1] == "sizes" && std::all_of(words.begin() + 2, words.end(), isDigits))
      return FrosttHeader{parseSizes({words.begin() + 2, words.end()}, text.place().line)};
    if (words[1] != "base")
      break;
  }
  return std::nullopt;
}

/// A line with the rank and perhaps the number of entries, and a line of sizes.
std::optional<FrosttHeader> readRankAndSizes(LineReader& text) {
  const Words first = text.nextDataWords();
  const std::int64_t firstLine = text.place().line;
  const Words second = text.nextDataWords();
  const LineReader::Place end = text.place();
  if (first.size() > 2 || second.empty() || first[0] != std::to_string(second.size()))
    return std::nullopt;
  if (first.size() == 1)
    return FrosttHeader{parseSizes(second, end.line)};
  if (second.size() == 2) {
    // A matrix's header looks like two entries of a vector, until the third line.
    const std::size_t third = text.nextDataWords().size();
    if (third == 2 || (third == 0 && first[1] != "0"))
      return std::nullopt;
    text.rewind(end);
  }
  return FrosttHeader{parseSizes(second, end.line), parseSizes(first, firstLine)[1]};
}

std::optional<FrosttHeader> readHeader(LineReader& text) {
  const LineReader::Place start = text.place();
  for (auto* read : {readSizesComment, readRankAndSizes}) {
    if (std::optional<FrosttHeader> header = read(text))
      return header;
    text.rewind(start);
  }
  return std::nullopt;
}

Field statedField(const std::vector<Words>& comments) {
  const auto says = [&](const char* field) {
    return std::ranges::count(comments, Words{"#", "values", field}) > 0;
  };
  return says("integer")            ? Field::Integer
         : says("unsigned-integer") ? Field::Unsigned
                                    : Field::Number;
}

std::string formatSizes(const TensorView& tensor) {
  std::string text;
  for (const std::int64_t size : tensor.shape)
    text += concat(text.empty() ? "" : " ", size);
  return text;
}

}  // namespace

bool hasFrosttHeader(LineReader& text) {
  const std::vector<Words> comments = leadingComments(text);
  const LineReader::Place start = text.place();
  if (readSizesComment(text) ||
      std::ranges::count(comments, Words{"#", "extended", "FROSTT", "format"}) > 0)
    return true;
  text.rewind(start);
  // Two lines alone may be edges, and "1" above "5" the start of a column.
  const std::optional<FrosttHeader> header = readRankAndSizes(text);
  return header && text.nextDataWords().size() > header->sizes.size();
}

TensorData readFrostt(LineReader& text, const ReadOptions& options) {
  const std::vector<Words> comments = leadingComments(text);
  const std::optional<FrosttHeader> header = readHeader(text);
  const LineReader::Place body = text.place();
  const Words first = text.nextDataWords();
  const std::int64_t line = std::max<std::int64_t>(text.place().line, 1);
  if (!header && first.size() < 2)
    throw LineError(line, "expected an entry: its indices, then its value, with spaces between");
  text.rewind(body);
  EntryLayout layout = {.rank = header ? header->sizes.size() : first.size() - 1,
                        .field = statedField(comments),
                        .count = header ? header->count : std::nullopt};
  if (layout.rank > kMaxRank)
    throw LineError(line, concat("rank ", layout.rank, " is past the limit of ", kMaxRank));
  if (first.size() == layout.rank + 2)
    layout.field = Field::Complex;

  Entries entries = readEntries(text, layout, options.type);
  settleCoordinates(entries, statedBase(comments, options.base),
                    header ? std::optional(header->sizes) : std::nullopt);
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
