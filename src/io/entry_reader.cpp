#include "io/entry_reader.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <limits>

#include "io/numbers.h"
#include "support/parallel.h"

namespace spargo::io {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;
constexpr std::size_t kChunksPerThread = 4;
/// With kMaxFillerBytes, this bounds the work that a file can cause without bringing entries.
constexpr std::size_t kMaxBytesPerEntry = 1 << 10;

int numbersPerValue(Field field) {
  return field == Field::Pattern ? 0 : field == Field::Complex ? 2 : 1;
}

constexpr bool endsWord(char letter) { return isBlank(letter) || isLineEnd(letter); }
constexpr bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// A place in text whose last line is ended, so that no scan can run past it.
struct Cursor {
  /// Goes to the line's next word, if it has one.
  [[gnu::always_inline]] bool findWord() {
    while (isBlank(*next))
      ++next;
    return isDigit(*next) || (!isLineEnd(*next) && !startsComment(*next));
  }

  /// Plain numbers are read in place, and all others go to parseNumber.
  template <typename T>
  [[gnu::always_inline]] T takeNumber() {
    const char* start = next;
    T value = 0;
    bool isPlain = false;
    if constexpr (std::is_integral_v<T>) {
      std::uint64_t digits = 0;
      for (; isDigit(*next); ++next)
        digits = digits * 10 + (*next - '0');
      value = static_cast<T>(digits);
      isPlain = next - start <= std::numeric_limits<T>::digits10;
    } else {
      // Signs are often random, and the library would branch on them.
      const bool negative = *start == '-';
      next = fast_float::from_chars(start + negative, end, value).ptr;
      isPlain = (isDigit(start[negative]) || start[negative] == '.') && !std::isinf(value);
      value *= static_cast<T>(1 - 2 * int{negative});
    }
    if (isPlain && endsWord(*next)) [[likely]]
      return value;
    next = std::find_if(start, end, endsWord);
    return parseNumber<T>({start, next});
  }

  const char* next;
  const char* end;
};

/// Parses a run of whole lines, which it counts from 1. It keeps its memory from run to run.
template <typename Number>
class alignas(64) ChunkParser {
public:
  explicit ChunkParser(const EntryLayout& layout) : coordinates(layout.rank), layout_(layout) {}

  void parse(std::string_view text) {
    for (Indices& indices : coordinates)
      indices.clear();
    numbers.clear();
    entryLines = {};
    entries = lines = 0;
    try {
      parseLines(text);
    } catch (const Error& error) {
      failure = error;
    }
  }

  std::vector<Indices> coordinates;
  std::vector<Number> numbers;
  EntryLines entryLines;
  std::int64_t entries = 0, lines = 0;
  std::optional<Error> failure;  ///< On the last of `lines`.

private:
  void parseLines(std::string_view text) {
    std::int64_t lineOfRun = 0;
    for (Cursor cursor = {text.begin(), text.end()}; cursor.next != cursor.end;
         cursor.next = text.begin() + nextLineStart(text, cursor.next - text.begin())) {
      ++lines;
      if (!cursor.findWord())
        continue;
      parseEntry(cursor);
      if (lines != lineOfRun)
        entryLines.startRun(entries, lines);
      lineOfRun = lines + 1;
      ++entries;
    }
  }

  void parseEntry(Cursor& cursor) {
    for (std::size_t dimension = 0; dimension < layout_.rank; ++dimension) {
      if (!cursor.findWord())
        rejectWordCount("fewer");
      const auto index = cursor.takeNumber<std::int64_t>();
      if (layout_.sizes.empty() ? index < 0 : index < 1 || index > layout_.sizes[dimension])
        rejectIndex(dimension, index);
      coordinates[dimension].push_back(index - 1);
    }
    if (layout_.field == Field::Pattern)
      numbers.push_back(1);
    for (int part = numbersPerValue(layout_.field); part > 0; --part) {
      if (!cursor.findWord())
        rejectWordCount("fewer");
      numbers.push_back(cursor.takeNumber<Number>());
    }
    if (cursor.findWord())
      rejectWordCount("more");
  }

  [[noreturn]] void rejectIndex(std::size_t dimension, std::int64_t index) const {
    const std::string name = layout_.rank == 2 ? (dimension == 0 ? "row" : "column") : "index";
    require(!layout_.sizes.empty(), name, " ", index, " is negative");
    fail(ErrorKind::InvalidInput, name, " ", index, " is outside 1 to ", layout_.sizes[dimension],
         index == 0 ? "; this format counts from 1" : "");
  }

  [[noreturn]] void rejectWordCount(const char* found) const {
    const int parts = numbersPerValue(layout_.field);
    fail(ErrorKind::InvalidInput, "expected ", layout_.rank + parts, " numbers on the line (",
         layout_.rank, " for the position, ", parts, " for the value), but found ", found);
  }

  const EntryLayout& layout_;
};

std::vector<std::string_view> splitIntoChunks(std::string_view block) {
  std::vector<std::string_view> chunks;
  while (!block.empty()) {
    chunks.push_back(
        block.substr(0, nextLineStart(block, std::min(kChunkBytes, block.size() - 1))));
    block.remove_prefix(chunks.back().size());
  }
  return chunks;
}

/// Array 0 is the values, and the coordinates follow.
template <typename Number>
void appendArray(TensorData& data, std::size_t array, std::span<const ChunkParser<Number>> chunks) {
  for (const ChunkParser<Number>& chunk : chunks) {
    if (array == 0) {
      const auto bytes = std::as_bytes(std::span(chunk.numbers));
      data.values.insert(data.values.end(), bytes.begin(), bytes.end());
    } else {
      Indices& all = data.coordinates[array - 1];
      const Indices& indices = chunk.coordinates[array - 1];
      all.insert(all.end(), indices.begin(), indices.end());
    }
  }
}

template <typename Number>
void parseAll(LineReader& text, const EntryLayout& layout, Entries& result) {
  const std::size_t blockBytes = kChunkBytes * kChunksPerThread * threadCount();
  const std::int64_t headerLine = text.place().line;
  std::int64_t lines = headerLine;
  std::int64_t entries = 0;
  std::size_t bytes = 0;
  // While one block is parsed, the next is fetched and the entries of the last are appended.
  std::vector<ChunkParser<Number>> parsers, otherParsers;
  std::span<const ChunkParser<Number>> parsed;
  for (std::string block = text.nextBlock(blockBytes); !block.empty() || !parsed.empty();) {
    const std::vector<std::string_view> chunks = splitIntoChunks(block);
    parsers.swap(otherParsers);
    while (parsers.size() < chunks.size())
      parsers.emplace_back(layout);
    const std::int64_t arrays = parsed.empty() ? 0 : layout.rank + 1;
    std::string following;
    const auto run = [&](std::int64_t task, int) {
      if (task == 0)
        following = text.nextBlock(blockBytes);
      if (task < arrays)
        appendArray(result.data, task, parsed);
      else
        parsers[task - arrays].parse(chunks[task - arrays]);
    };
    // A small file starts no threads.
    if (bytes + block.size() > kChunkBytes)
      parallelTasks(std::ssize(chunks) + arrays, run);
    else
      for (std::int64_t task = 0; task < std::ssize(chunks) + arrays; ++task)
        run(task, 0);

    parsed = std::span(parsers).first(chunks.size());
    for (const ChunkParser<Number>& chunk : parsed) {
      result.lines.append(chunk.entryLines, entries, lines);
      entries += chunk.entries;
      lines += chunk.lines;
      if (layout.count && entries > *layout.count)
        throw LineError(result.lines.of(*layout.count),
                        concat("more entries than the ", *layout.count, " that line ", headerLine,
                               " promises"));
      if (chunk.failure)
        throw LineError(lines, *chunk.failure);
    }
    bytes += block.size();
    if (bytes > kMaxFillerBytes + kMaxBytesPerEntry * entries)
      throw LineError(lines, concat("over ", kMaxFillerBytes >> 20, " MiB of comments and blanks"));
    block = std::move(following);
  }
  if (text.failure())
    throw LineError(lines + 1, *text.failure());
  if (layout.count && entries < *layout.count)
    throw LineError(lines, concat("the file ends after ", entries, " of the ", *layout.count,
                                  " entries that line ", headerLine, " promises"));
}

/// The type to parse as. Text goes straight to f32 and to integers, as a double between would
/// round.
ElementType parsedType(Field field, ElementType wanted) {
  using enum ElementType;
  if (field == Field::Complex)
    return wanted == C32 ? C32 : C64;
  if (field == Field::Integer || field == Field::Unsigned || isInteger(wanted))
    return I64;
  return wanted == F64 || wanted == C64 ? F64 : F32;
}

}  // namespace

void EntryLines::append(const EntryLines& later, std::int64_t entriesBefore,
                        std::int64_t linesBefore) {
  for (const Run& run : later.runs_)
    startRun(entriesBefore + run.entry, linesBefore + run.line);
}

std::int64_t EntryLines::of(std::int64_t entry) const {
  const Run& run = *(std::ranges::upper_bound(runs_, entry, {}, &Run::entry) - 1);
  return run.line + entry - run.entry;
}

Entries readEntries(LineReader& text, const EntryLayout& layout, std::optional<ElementType> type) {
  using enum ElementType;
  const ElementType wanted =
      type.value_or(layout.field == Field::Integer || layout.field == Field::Unsigned ? I64
                    : layout.field == Field::Complex                                  ? C64
                                                                                      : F64);
  Entries result;
  TensorData& data = result.data;
  data.type = parsedType(layout.field, wanted);
  data.isUnsigned = layout.field == Field::Unsigned;
  data.coordinates.resize(layout.rank);
  result.lines.startRun(0, text.place().line);
  if (layout.count) {
    try {
      requireFitsMemory({&*layout.count, 1}, layout.rank * sizeof(std::int64_t) + sizeOf(data.type),
                        "entries");
    } catch (const Error& error) {
      throw LineError(text.place().line, error);
    }
    for (Indices& indices : data.coordinates)
      reserveLarge(indices, *layout.count);
    reserveLarge(data.values, *layout.count * sizeOf(data.type));
  }

  if (data.isUnsigned)
    parseAll<std::uint64_t>(text, layout, result);
  else if (data.type == I64)
    parseAll<std::int64_t>(text, layout, result);
  else if (data.type == F32 || data.type == C32)
    parseAll<float>(text, layout, result);
  else
    parseAll<double>(text, layout, result);
  if (type)
    convertValues(data, wanted, [&](std::int64_t entry, const std::string& cause) {
      throw LineError(result.lines.of(entry), cause);
    });
  return result;
}

Indices parseSizes(const Words& words, std::int64_t line) {
  Indices sizes;
  try {
    for (const std::string& word : words) {
      sizes.push_back(parseNumber<std::int64_t>(word));
      require(sizes.back() >= 0, "the size ", word, " is negative");
    }
  } catch (const Error& error) {
    throw LineError(line, error);
  }
  return sizes;
}

}  // namespace spargo::io
