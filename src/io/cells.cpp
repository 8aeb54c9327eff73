#include "io/cells.h"

#include <algorithm>

namespace spargo::io {
namespace {

/// A spreadsheet saves a failed formula as #N/A, #REF! or the like. That is no comment.
bool isComment(std::string_view rest) {
  if (!startsComment(rest.front()))
    return false;
  const std::string_view word = rest.substr(0, rest.find_first_of(",;| \t"));
  const bool isFault = word.size() > 2 && word[1] >= 'A' && word[1] <= 'Z' &&
                       (word == "#N/A" || word.ends_with('!') || word.ends_with('?'));
  return !isFault;
}

}  // namespace

char separatorOf(std::string_view line) {
  const std::size_t firstCell = line.find_first_not_of(" \t\"");
  const std::size_t after =
      line.find_first_not_of(" \t\"", line.find_first_of(" \t\",;|", firstCell));
  const char letter = after < line.size() ? line[after] : kBlanks;
  return letter == ',' || letter == ';' || letter == '|' ? letter : kBlanks;
}

void splitCells(std::string_view line, char separator, Words& cells) {
  const auto separates = [&](char letter) {
    return separator == kBlanks ? isBlank(letter) : letter == separator;
  };
  cells.clear();
  for (std::size_t at = 0;; ++at) {
    while (at < line.size() && isBlank(line[at]) && (separator == kBlanks || line[at] != separator))
      ++at;
    if (at >= line.size())
      return;
    // Within a row, a cell such as the colour #ff0000 is no comment.
    if ((cells.empty() || separator == kBlanks) ? isComment(line.substr(at))
                                                : line.substr(at).starts_with("# "))
      return;
    const std::size_t start = at;
    while (at < line.size() && line[at] != separator && line[at] != '"' && !isBlank(line[at]))
      ++at;
    std::string& cell = cells.emplace_back(line.substr(start, at - start));
    for (bool quoted = false; at < line.size() && (quoted || !separates(line[at])); ++at) {
      if (line[at] == '"')
        quoted = !quoted;
      else if (!quoted && isBlank(line[at]) && line.substr(at + 1).starts_with("# "))
        at = line.size();
      else
        cell += line[at];
    }
    while (!cell.empty() && isBlank(cell.back()))
      cell.pop_back();
  }
}

}  // namespace spargo::io
