// The body of a Matrix Market or FROSTT file: one entry a line, parsed by all threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "io/line_reader.h"
#include "io/tensor_data.h"

namespace spargo::io {

enum class Field { Pattern, Integer, Unsigned, Real, Complex };

struct EntryLayout {
  /// How many indices lead each line.
  std::size_t rank = 0;
  /// Indices go from 1 to these. When empty, any index from 0 is taken.
  Indices sizes;
  Field field = Field::Real;
  /// What the header promises.
  std::optional<std::int64_t> count;
};

/// The line on which each entry stood.
class EntryLines {
public:
  /// From this entry on, entries stand on consecutive lines.
  void startRun(std::int64_t entry, std::int64_t line) { runs_.push_back({entry, line}); }
  void append(const EntryLines& later, std::int64_t entriesBefore, std::int64_t linesBefore);
  std::int64_t of(std::int64_t entry) const;

private:
  struct Run {
    std::int64_t entry, line;
  };
  std::vector<Run> runs_;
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
