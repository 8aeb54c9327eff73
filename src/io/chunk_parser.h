// The inner loop of entry_reader.cpp: what one thread does with a run of lines.
#pragma once

#include <fast_float/fast_float.h>

#include <algorithm>
#include <limits>

#include "io/entry_reader.h"
#include "io/exact_integers.h"
#include "io/numbers.h"

namespace spargo::io {

constexpr int numbersPerValue(Field field) {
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
    const char* start = last = next;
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

  std::string_view lastWord() const { return {last, next}; }

  const char* next;
  const char* end;
  const char* last = nullptr;
};

/// The same over words that have been picked from a line.
struct WordCursor {
  bool findWord() const { return next < words.size(); }
  template <typename T>
  T takeNumber() {
    return parseNumber<T>(words[next++]);
  }
  std::string_view lastWord() const { return words[next - 1]; }

  const Words& words;
  std::size_t next = 0;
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
    rounded.clear();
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
  std::vector<RoundedInteger> rounded;
  EntryLines entryLines;
  std::int64_t entries = 0, lines = 0;
  std::optional<Error> failure;  ///< On the last of `lines`.

private:
  void parseLines(std::string_view text) {
    std::int64_t lineOfRun = 0;
    for (Cursor cursor = {text.begin(), text.end()}; cursor.next != cursor.end;
         cursor.next = text.begin() + nextLineStart(text, cursor.next - text.begin())) {
      ++lines;
      if (!(layout_.pickWords ? parsePickedEntry(cursor) : parseEntry(cursor)))
        continue;
      if (lines != lineOfRun)
        entryLines.startRun(entries, lines);
      lineOfRun = lines + 1;
      ++entries;
    }
  }

  bool parsePickedEntry(Cursor& cursor) {
    const char* start =
        std::exchange(cursor.next, std::find_if(cursor.next, cursor.end, isLineEnd));
    layout_.pickWords({start, cursor.next}, picked_);
    WordCursor words = {picked_};
    return parseEntry(words);
  }

  /// Returns whether the line has one.
  template <typename AnyCursor>
  [[gnu::always_inline]] bool parseEntry(AnyCursor& cursor) {
    if (!cursor.findWord())
      return false;
    for (std::size_t dimension = 0; dimension < layout_.rank; ++dimension) {
      if (!cursor.findWord())
        rejectWordCount("fewer");
      const auto index = cursor.template takeNumber<std::int64_t>();
      if (layout_.sizes.empty() ? index < 0 : index < 1 || index > layout_.sizes[dimension])
        rejectIndex(dimension, index);
      coordinates[dimension].push_back(index - 1);
    }
    if (layout_.field == Field::Pattern)
      numbers.push_back(1);
    for (int part = numbersPerValue(layout_.field); part > 0; --part) {
      if (!cursor.findWord())
        rejectWordCount("fewer");
      numbers.push_back(cursor.template takeNumber<Number>());
      if constexpr (std::is_same_v<Number, double>)
        if (std::abs(numbers.back()) >= 0x1p53 && layout_.field == Field::Number) [[unlikely]]
          noteIfRounded(rounded, entries, cursor.lastWord());
    }
    if (cursor.findWord())
      rejectWordCount("more");
    return true;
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
  Words picked_;
};

}  // namespace spargo::io
