// The body of a Matrix Market file, a FROSTT file or an edge list: one entry a line, parsed by all
// threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "io/line_reader.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Number is Real, unless all values are whole and f64 would round one of them.
enum class Field { Pattern, Integer, Unsigned, Real, Number, Complex };

struct EntryLayout {
  /// How many indices lead each line.
  std::size_t rank = 0;
  /// Indices go from 1 to these. When empty, any index from 0 is taken.
  Indices sizes;
  Field field = Field::Real;
  /// What the header promises.
  std::optional<std::int64_t> count;
  /// For lines that are more than numbers between blanks: sets the words to the entry's numbers, or
  /// to none. All threads call it at once.
  std::function<void(std::string_view line, Words& words)> pickWords;
  /// Without a `count`, how many entries to make room for.
  std::int64_t expected = 0;
};

/// The line on which each entry stood.
class EntryLines {
public:
  EntryLines() = default;
  explicit EntryLines(std::int64_t entriesPerLine) : entriesPerLine_(entriesPerLine) {}

  /// From this entry on, entries stand on consecutive lines.
  void startRun(std::int64_t entry, std::int64_t line) { runs_.push_back({entry, line}); }
  void append(const EntryLines& later, std::int64_t entriesBefore, std::int64_t linesBefore);
  std::int64_t of(std::int64_t entry) const;

private:
  struct Run {
    std::int64_t entry, line;
  };
  std::vector<Run> runs_;
  std::int64_t entriesPerLine_ = 1;
};

struct Entries {
  /// Each index less one, and the values. The caller sets the shape.
  TensorData data;
  EntryLines lines;
};

/// Reads to the end of the text. Values get `type`, or else i64, u64, f64 or complex<f64>.
Entries readEntries(LineReader& text, const EntryLayout& layout, std::optional<ElementType> type);

/// The words of a header's line as numbers from 0 up.
Indices parseSizes(const Words& words, std::int64_t line);

}  // namespace spargo::io
