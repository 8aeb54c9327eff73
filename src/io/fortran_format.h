// Lines of numbers in fixed columns, as a Fortran format such as (1P,4D20.12) lays them out.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.h"

namespace spargo::io {

class FortranFormat {
public:
  /// Takes repeat counts, groups, a scale factor, X, and the fields I, F, E, ES, EN, D and G.
  explicit FortranFormat(std::string_view text);

  std::size_t numbersPerLine() const { return fields_.size(); }

  /// Sets `numbers` to the line's first `count`, spelled for parseNumber. Programs in other
  /// languages often miss the columns, so a line of another length may have blanks between its
  /// numbers.
  void split(std::string_view line, std::size_t count, Words& numbers) const;

private:
  struct Field {
    std::size_t start, width;
    char letter;
    int decimals, scale;
  };

  /// Takes a list in parentheses off the front of `rest`.
  void parseGroup(std::string_view& rest, int depth);
  void parseItem(std::string_view& rest, int depth);
  static void respell(std::string& number, const Field& field, bool inColumns);

  std::string text_;
  std::vector<Field> fields_;
  std::size_t column_ = 0;
  int scale_ = 0;
  int items_ = 0;
};

}  // namespace spargo::io
