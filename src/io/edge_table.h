// Which columns of a table hold an edge's nodes and its weight.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/file_format.h"
#include "io/line_reader.h"

namespace spargo::io {

class EdgeTable {
public:
  /// Reads titles and a header, and leaves the text before the first row. A third column is the
  /// weight if `kind` is Edges. If it is Unknown, only two columns or a header make an edge list.
  EdgeTable(LineReader& text, FileFormat kind);

  bool hasWeights() const { return columns_.size() > 2 || hasAttributes_; }
  /// Whether each row is just its numbers with blanks between, so that `pick` is not needed.
  bool isPlain() const { return isPlain_; }
  /// Sets `words` to a row's source, target and weight, or to none if the row is empty.
  void pick(std::string_view row, Words& words) const;

private:
  void chooseColumns(const Words& names, const Words& firstRow, FileFormat kind);

  char separator_;
  /// Of the source, the target and any weight.
  std::vector<std::size_t> columns_;
  /// The columns that may hold something; unset, all may.
  std::optional<std::vector<bool>> occupied_;
  /// Whether a Python dictionary ends each row, as NetworkX writes it.
  bool hasAttributes_ = false;
  bool isPlain_ = false;
};

}  // namespace spargo::io
