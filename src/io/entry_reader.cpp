#include "io/entry_reader.h"

#include <algorithm>

#include "io/chunk_parser.h"
#include "support/parallel.h"

namespace spargo::io {
namespace {

constexpr std::size_t kChunkBytes = 256 << 10;
constexpr std::size_t kChunksPerThread = 4;
/// With kMaxFillerBytes, this bounds the work that a file can cause without bringing entries.
constexpr std::size_t kMaxBytesPerEntry = 1 << 10;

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
std::vector<RoundedInteger> parseAll(LineReader& text, const EntryLayout& layout, Entries& result) {
  const std::size_t blockBytes = kChunkBytes * kChunksPerThread * threadCount();
  const std::int64_t headerLine = text.place().line;
  std::int64_t lines = headerLine;
  std::int64_t entries = 0;
  std::size_t bytes = 0;
  std::vector<RoundedInteger> rounded;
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
      for (const RoundedInteger& integer : chunk.rounded)
        rounded.push_back({entries + integer.entry, integer.magnitude});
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
    // Arrays that grow are held twice for a moment.
    if (!layout.count)
      requireFitsMemory({&entries, 1}, 2 * sizeof(std::int64_t) * (layout.rank + 1), "entries");
    block = std::move(following);
  }
  if (text.failure())
    throw LineError(lines + 1, *text.failure());
  if (layout.count && entries < *layout.count)
    throw LineError(lines, concat("the file ends after ", entries, " of the ", *layout.count,
                                  " entries that line ", headerLine, " promises"));
  return rounded;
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
  return run.line + (entry - run.entry) / entriesPerLine_;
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
  if (const std::int64_t room = layout.count.value_or(layout.expected); room > 0) {
    try {
      requireFitsMemory({&room, 1}, layout.rank * sizeof(std::int64_t) + sizeOf(data.type),
                        "entries");
    } catch (const Error& error) {
      throw LineError(text.place().line, error);
    }
    for (Indices& indices : data.coordinates)
      reserveLarge(indices, room);
    reserveLarge(data.values, room * sizeOf(data.type));
  }

  if (data.isUnsigned)
    parseAll<std::uint64_t>(text, layout, result);
  else if (data.type == I64)
    parseAll<std::int64_t>(text, layout, result);
  else if (data.type == F32 || data.type == C32)
    parseAll<float>(text, layout, result);
  else if (const auto rounded = parseAll<double>(text, layout, result); !type)
    restoreIntegers(data, rounded);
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
