#include "io/boeing.h"

#include <algorithm>
#include <utility>

#include "io/cells.h"
#include "io/entry_reader.h"
#include "io/fortran_format.h"
#include "io/numbers.h"
#include "io/symmetry.h"

namespace spargo::io {
namespace {

/// The lines after the title.
struct BoeingHeader {
  Words lineCounts;  ///< All, pointers, indices, values, and in Harwell-Boeing right-hand sides.
  Words matrix;      ///< The type, rows, columns and entries.
  std::int64_t matrixLine = 0;
  Words formats;  ///< Of pointers, indices and values.
};

/// The outermost groups in parentheses.
Words groupsOf(const std::string& line) {
  Words groups;
  int depth = 0;
  for (const char letter : line) {
    if (letter == '(' && depth++ == 0)
      groups.emplace_back();
    if (depth > 0)
      groups.back() += letter;
    if (letter == ')' && depth > 0)
      --depth;
  }
  return groups;
}

/// A title can be anything, or blank, so this looks for the lines below it.
std::optional<BoeingHeader> findHeader(LineReader& text) {
  constexpr int kLinesSearched = 16;
  BoeingHeader header;
  Words words;
  for (int lines = 0; lines < kLinesSearched; ++lines) {
    const std::optional<std::string> line = text.nextLine();
    if (!line)
      break;
    splitCells(*line, kBlanks, words);
    if (words.empty())
      continue;
    if (words[0].starts_with('(') && header.matrix.size() >= 4 && isBoeingType(header.matrix[0])) {
      header.formats = groupsOf(*line);
      return header;
    }
    header.lineCounts = std::exchange(header.matrix, words);
    header.matrixLine = text.place().line;
  }
  return std::nullopt;
}

/// The arrays below the header, each of which starts on a new line.
class Arrays {
public:
  explicit Arrays(LineReader& text) : text_(text), line_(text.place().line) {}

  /// The line last read.
  std::int64_t line() const { return line_; }

  /// Calls `use` with each number.
  void read(const FortranFormat& format, std::int64_t count, const char* what,
            FunctionRef<void(const std::string&)> use) {
    Words numbers;
    for (std::int64_t done = 0; done < count; done += std::ssize(numbers)) {
      const std::optional<std::string_view> line = nextLine();
      require(line.has_value(), "the file ends after ", done, " of its ", count, " ", what);
      format.split(*line, std::min<std::size_t>(format.numbersPerLine(), count - done), numbers);
      for (const std::string& number : numbers)
        use(number);
    }
  }

  /// The next line that is not blank.
  std::optional<std::string_view> nextLine() {
    for (std::size_t blanks = 0; blanks < kMaxFillerBytes;) {
      if (offset_ == block_.size()) {
        block_ = text_.nextBlock(1 << 18);
        offset_ = 0;
      }
      if (block_.empty() && text_.failure())
        throw LineError(line_ + 1, *text_.failure());
      if (block_.empty())
        break;
      const std::size_t start = std::exchange(offset_, nextLineStart(block_, offset_));
      std::string_view line = std::string_view(block_).substr(start, offset_ - start);
      ++line_;
      line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
      if (!line.empty())
        return line;
      blanks += offset_ - start;
    }
    return std::nullopt;
  }

private:
  LineReader& text_;
  std::string block_;
  std::size_t offset_ = 0;
  std::int64_t line_;
};

/// The column of each entry.
Indices readColumns(Arrays& arrays, const FortranFormat& format, std::int64_t columns,
                    std::int64_t count) {
  Indices indices;
  reserveLarge(indices, count);
  std::int64_t column = -1;
  arrays.read(format, columns + 1, "column pointers", [&](const std::string& word) {
    const auto pointer = parseNumber<std::int64_t>(word);
    const std::int64_t least = column + 1 == columns ? count + 1 : std::ssize(indices) + 1;
    const std::int64_t most = column < 0 ? 1 : count + 1;
    require(pointer >= least && pointer <= most, "column pointer ", column + 2, " is ", pointer,
            ", but the pointers must rise from 1 to ", count + 1);
    indices.resize(pointer - 1, column++);
  });
  return indices;
}

template <typename Number>
void append(TensorData& data, Number value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  data.values.insert(data.values.end(), bytes.begin(), bytes.end());
}

void readValues(Arrays& arrays, const BoeingHeader& header, std::int64_t count, Entries& entries) {
  using enum ElementType;
  const char field = lowerCase(header.matrix[0])[0];
  TensorData& data = entries.data;
  data.type = field == 'i' ? I64 : field == 'c' ? C64 : F64;
  reserveLarge(data.values, count * sizeOf(data.type));
  if (field == 'p' || field == 'q') {
    for (std::int64_t entry = 0; entry < count; ++entry)
      append(data, 1.0);
  } else if (count > 0) {
    require(header.formats.size() > 2, "the header gives no format for the values");
    arrays.read(FortranFormat(header.formats[2]), field == 'c' ? 2 * count : count, "values",
                [&](const std::string& word) {
                  if (field == 'i')
                    append(data, parseNumber<std::int64_t>(word));
                  else
                    append(data, parseNumber<double>(word));
                });
  }
}

Entries readArrays(Arrays& arrays, const BoeingHeader& header, const Indices& sizes) {
  const std::int64_t count = sizes[2];
  require(header.formats.size() > 1,
          "expected the formats of the pointers and the indices, as in (10I8) (10I8)");
  const FortranFormat pointerFormat(header.formats[0]);
  const FortranFormat indexFormat(header.formats[1]);
  requireFitsMemory({&sizes[1], 1}, sizeof(std::int64_t), "columns");
  requireFitsMemory({&count, 1}, 3 * sizeof(std::int64_t), "entries");
  if (header.lineCounts.size() > 4 && parseNumber<std::int64_t>(header.lineCounts[4]) > 0)
    arrays.nextLine();  // It describes the right-hand sides.

  Entries entries = {
      .data = {.shape = {sizes[0], sizes[1]}, .sparse = true, .coordinates = {{}, {}}}};
  entries.data.coordinates[1] = readColumns(arrays, pointerFormat, sizes[1], count);
  Indices& rows = entries.data.coordinates[0];
  reserveLarge(rows, count);
  entries.lines = EntryLines(indexFormat.numbersPerLine());
  entries.lines.startRun(0, arrays.line() + 1);
  arrays.read(indexFormat, count, "row indices", [&](const std::string& word) {
    const auto row = parseNumber<std::int64_t>(word);
    require(row >= 1 && row <= sizes[0], "row ", row, " is outside 1 to ", sizes[0]);
    rows.push_back(row - 1);
  });
  readValues(arrays, header, count, entries);
  return entries;
}

}  // namespace

bool isBoeingType(const std::string& word) {
  const std::string type = lowerCase(word);
  return type.size() == 3 && type.find_first_of("rcipq") == 0 &&
         type.find_first_of("suhzr", 1) == 1 && type.find_first_of("ae", 2) == 2;
}

bool isBoeing(LineReader& text) { return findHeader(text).has_value(); }

TensorData readBoeing(LineReader& text, std::optional<ElementType> type) {
  const std::optional<BoeingHeader> header = findHeader(text);
  if (!header)
    throw LineError(1,
                    "expected a Rutherford-Boeing header: a title, the counts of lines, a type "
                    "such as 'rua' with the sizes, and Fortran formats such as (10I8)");
  const std::string letters = lowerCase(header->matrix[0]);
  if (letters[2] == 'e')
    throw LineError(header->matrixLine, concat("the type ", quote(header->matrix[0]),
                                               " is a list of finite elements; Spargo reads "
                                               "assembled matrices, whose type ends in 'a'"));
  const Indices sizes =
      parseSizes({header->matrix.begin() + 1, header->matrix.begin() + 4}, header->matrixLine);
  const Symmetry symmetry = letters[1] == 's'   ? Symmetry::Symmetric
                            : letters[1] == 'h' ? Symmetry::Hermitian
                            : letters[1] == 'z' ? Symmetry::Skew
                                                : Symmetry::General;
  if (symmetry != Symmetry::General && sizes[0] != sizes[1])
    throw LineError(
        header->matrixLine,
        concat("a matrix with a symmetry must be square, but this is ", sizes[0], "x", sizes[1]));

  Arrays arrays(text);
  Entries entries;
  try {
    entries = readArrays(arrays, *header, sizes);
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError(arrays.line(), error);
  }
  if (symmetry != Symmetry::General)
    expandSymmetry(entries, symmetry);
  if (type)
    convertValues(entries.data, *type);
  return std::move(entries.data);
}

}  // namespace spargo::io
