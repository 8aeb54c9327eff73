#include "io/edge_table.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "io/cells.h"
#include "io/numbers.h"

namespace spargo::io {
namespace {

constexpr std::size_t kMaxHeadings = 16;
constexpr const char* kChoices =
    ". Say what the file is, with --kind in the shell or kind= in Python: 'edges' (source, target, "
    "weight; or name it .edges), 'unweighted-edges' (source, target; other columns are left out) "
    "or 'frostt' (indices, then a value; or name it .tns). A dense table can be saved as .npy";

bool startsNumber(const std::string& cell) {
  const std::size_t digit = cell.find_first_not_of("+-.");
  return digit < cell.size() && cell[digit] >= '0' && cell[digit] <= '9';
}

Words cellsOf(std::string_view line, char separator) {
  Words cells;
  splitCells(line, separator, cells);
  return cells;
}

struct Line {
  std::string text;
  std::int64_t number;
};

/// The titles and the header, and last the first row of numbers, which stays unread.
std::vector<Line> readHead(LineReader& text) {
  std::vector<Line> lines;
  while (lines.size() <= kMaxHeadings) {
    const LineReader::Place before = text.place();
    const std::optional<std::string> line = text.nextLine();
    if (!line)
      break;
    Words cells = cellsOf(*line, separatorOf(*line));
    std::erase(cells, "");
    if (cells.empty())
      continue;
    lines.push_back({*line, text.place().line});
    if (startsNumber(cells[0])) {
      text.rewind(before);
      return lines;
    }
  }
  if (lines.empty())
    throw LineError(std::max<std::int64_t>(text.place().line, 1), "the file holds no data");
  throw LineError(lines.front().number,
                  concat("no numbers follow ", quote(lines.front().text),
                         "; Spargo reads Matrix Market, FROSTT, Rutherford-Boeing and edge lists, "
                         "whose nodes must be numbered"));
}

/// "Source", "source_id" and "Source Node" all have the name "source".
std::optional<std::size_t> findColumn(const Words& header,
                                      std::initializer_list<std::string_view> names) {
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::string name = lowerCase(header[column]);
    std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
    for (const std::string_view suffix : {"id", "node"})
      if (name.ends_with(suffix))
        name.resize(name.size() - suffix.size());
    if (std::ranges::count(names, name) > 0)
      return column;
  }
  return std::nullopt;
}

/// From {'weight': 0.5} or {'weight': np.float64(0.5)}. To NetworkX, a missing one is 1.
std::string weightAmong(std::string_view attributes) {
  constexpr std::string_view kKey = "'weight': ";
  const std::size_t key = attributes.find(kKey);
  if (key == std::string_view::npos)
    return "1";
  std::string_view value = attributes.substr(key + kKey.size());
  value = value.substr(0, value.find_first_of(",})"));
  return std::string(value.substr(value.starts_with("np.") ? value.find('(') + 1 : 0));
}

/// "1,234" may be a thousand, but not between semicolons, which go with the decimal comma.
bool hasDecimalComma(std::string_view cell, char separator) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string_view::npos || separator == kBlanks || comma != cell.rfind(',') ||
      cell.find('.') != std::string_view::npos)
    return false;
  return separator == ';' || cell.size() - comma != 4 || cell.find_first_of("123456789") > comma;
}

}  // namespace

EdgeTable::EdgeTable(LineReader& text, FileFormat kind) {
  std::vector<Line> headings = readHead(text);
  const Line first = headings.back();
  headings.pop_back();
  separator_ = separatorOf(first.text);
  // Between tabs, a header's names may have spaces, and cells may be empty.
  if (separator_ == kBlanks && !headings.empty() && first.text.find('\t') != std::string::npos &&
      headings.back().text.find('\t') != std::string::npos)
    separator_ = '\t';
  const std::size_t brace = first.text.find('{');
  const Words row = cellsOf(first.text.substr(0, brace), separator_);
  hasAttributes_ = brace != std::string::npos && row.size() == 2;
  const Words cells = hasAttributes_ ? row : cellsOf(first.text, separator_);

  Words names;
  for (const Line& heading : headings) {
    names = cellsOf(heading.text, separator_);
    if (names.size() == cells.size() && std::ranges::any_of(names, startsNumber))
      throw LineError(
          heading.number,
          concat(quote(heading.text), " is neither a header nor an edge; nodes must be numbered"));
  }
  // R gives its column of quoted row names no place in the header.
  if (first.text.starts_with('"') && !names.empty() && names.size() + 1 == cells.size() &&
      cells.size() > 2)
    names.insert(names.begin(), "");
  try {
    chooseColumns(names, cells, kind);
  } catch (const Error& error) {
    throw LineError(first.number, error);
  }
  isPlain_ = separator_ == kBlanks && !hasAttributes_ && occupied_ && headings.empty() &&
             cells.size() == columns_.size() && first.text.find('"') == std::string::npos;
  if (hasAttributes_ && kind == FileFormat::UnweightedEdges)
    hasAttributes_ = false;
}

void EdgeTable::chooseColumns(const Words& names, const Words& firstRow, FileFormat kind) {
  std::vector<bool> occupied(std::max(names.size(), firstRow.size()));
  for (std::size_t column = 0; column < occupied.size(); ++column) {
    const bool isFilled = column < firstRow.size() && !firstRow[column].empty();
    const bool isNamed = column < names.size() && !names[column].empty();
    occupied[column] = isFilled || (isNamed && names.size() >= firstRow.size() &&
                                    names.size() > 1 && separator_ != kBlanks);
    if (occupied[column])
      columns_.push_back(column);
  }
  // pandas and R number the rows, in a first column without a name.
  if (columns_.size() > 2 && columns_[0] == 0 && names.size() > 2 && names[0].empty() &&
      !names[1].empty() && !names[2].empty())
    columns_.erase(columns_.begin());

  const auto isChosen = [&](std::optional<std::size_t> column) {
    return column && std::ranges::count(columns_, *column) > 0;
  };
  const auto place = [&](std::size_t column, std::size_t role) {
    std::erase(columns_, column);
    columns_.insert(columns_.begin() + std::min(role, columns_.size()), column);
  };
  // Between blanks, a name of several words would shift the others.
  const Words header = separator_ != kBlanks || names.size() == firstRow.size() ? names : Words{};
  const auto source = findColumn(header, {"source", "src", "from"});
  const auto target = findColumn(header, {"target", "dst", "dest", "destination", "to"});
  const auto weight = findColumn(header, {"weight", "weights"});
  const bool namesNodes = isChosen(source) && isChosen(target);
  if (namesNodes) {
    place(*source, 0);
    place(*target, 1);
  }
  const bool namesWeight = isChosen(weight) && (namesNodes || columns_.size() == 3);
  if (namesWeight)
    place(*weight, 2);
  const auto holdsText = [&](std::size_t column) {
    return column < firstRow.size() && !firstRow[column].empty() && !startsNumber(firstRow[column]);
  };
  // Labels beside named nodes are no weights.
  if (namesNodes && !namesWeight && std::all_of(columns_.begin() + 2, columns_.end(), holdsText))
    columns_.resize(2);
  require(columns_.size() > 1,
          "one column of numbers is no edge list; a vector can be saved as .npy or .mtx");
  if (kind == FileFormat::Unknown) {
    require(columns_.size() == 2 || namesWeight, "a table of ", columns_.size(),
            " columns can be read in several ways", kChoices);
    for (const std::size_t column : {columns_[0], columns_[1]})
      try {
        parseNumber<std::int64_t>(column < firstRow.size() ? firstRow[column] : "");
      } catch (const Error& error) {
        fail(ErrorKind::InvalidInput, error.what(), ", so this is no edge list", kChoices);
      }
  }
  columns_.resize(
      std::min<std::size_t>(columns_.size(), kind == FileFormat::UnweightedEdges ? 2 : 3));
  if (kind != FileFormat::UnweightedEdges)
    occupied_ = std::move(occupied);
}

void EdgeTable::pick(std::string_view row, Words& words) const {
  const std::size_t brace = hasAttributes_ ? std::min(row.find('{'), row.size()) : row.size();
  splitCells(row.substr(0, brace), separator_, words);
  if (std::ranges::all_of(words, &std::string::empty)) {
    words.clear();
    return;
  }
  for (std::size_t column = 0; occupied_ && column < words.size(); ++column)
    if (!words[column].empty() && (column >= occupied_->size() || !(*occupied_)[column]))
      fail(ErrorKind::InvalidInput, "column ", column + 1, " holds ", quote(words[column]),
           ", but is empty in the first row");
  std::array<std::string, 3> picked;
  for (std::size_t role = 0; role < columns_.size(); ++role) {
    require(columns_[role] < words.size() && !words[columns_[role]].empty(), "the ",
            std::array{"source", "target", "weight"}[role], " is missing from column ",
            columns_[role] + 1);
    picked[role] = std::move(words[columns_[role]]);
  }
  if (hasAttributes_)
    picked[2] = weightAmong(row.substr(brace));
  if (hasDecimalComma(picked[2], separator_))
    std::ranges::replace(picked[2], ',', '.');
  words.resize(hasWeights() ? 3 : 2);
  std::move(picked.begin(), picked.begin() + std::ssize(words), words.begin());
}

}  // namespace spargo::io
