#include "io/fortran_format.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "io/cells.h"
#include "io/numbers.h"

namespace spargo::io {
namespace {

constexpr int kMaxDepth = 4;
constexpr int kMaxItems = 10'000;
constexpr const char* kUnknown =
    " is no Fortran format for numbers, such as (10I8) or (1P,4E20.12)";

std::optional<int> takeCount(std::string_view& rest) {
  std::int16_t count = 0;
  const auto [stop, error] = std::from_chars(rest.begin(), rest.end(), count);
  if (error != std::errc())
    return std::nullopt;
  rest.remove_prefix(stop - rest.begin());
  return count;
}

bool take(std::string_view& rest, char letter) {
  const bool found = rest.starts_with(letter);
  rest.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

}  // namespace

FortranFormat::FortranFormat(std::string_view text) : text_(quote(text)) {
  std::string letters = lowerCase(std::string(text));
  std::erase_if(letters, isBlank);
  std::string_view rest = letters;
  parseGroup(rest, 0);
  require(rest.empty() && !fields_.empty(), text_, kUnknown);
}

void FortranFormat::parseGroup(std::string_view& rest, int depth) {
  require(take(rest, '(') && depth < kMaxDepth, text_, kUnknown);
  while (!take(rest, ')'))
    if (!take(rest, ','))
      parseItem(rest, depth);
}

void FortranFormat::parseItem(std::string_view& rest, int depth) {
  require(++items_ <= kMaxItems, text_, kUnknown);
  const int count = takeCount(rest).value_or(1);
  if (take(rest, 'p')) {
    scale_ = count;
    return;
  }
  require(count > 0 && !rest.empty(), text_, kUnknown);
  if (take(rest, 'x')) {
    column_ += count;
    return;
  }
  const std::string_view repeated = rest;
  for (int copy = 0; copy < count; ++copy) {
    require(++items_ <= kMaxItems, text_, kUnknown);
    rest = repeated;
    if (rest.starts_with('(')) {
      parseGroup(rest, depth + 1);
      continue;
    }
    const char letter = rest.front();
    rest.remove_prefix(rest.starts_with("es") || rest.starts_with("en") ? 2 : 1);
    const int width = takeCount(rest).value_or(0);
    require(std::string_view("ifedg").find(letter) != std::string_view::npos && width > 0, text_,
            kUnknown);
    const int decimals = take(rest, '.') ? takeCount(rest).value_or(0) : 0;
    if (take(rest, 'e'))
      takeCount(rest);
    fields_.push_back({column_, static_cast<std::size_t>(width), letter, decimals, scale_});
    column_ += width;
  }
}

void FortranFormat::split(std::string_view line, std::size_t count, Words& numbers) const {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const std::size_t length = fields_[count - 1].start + fields_[count - 1].width;
  bool inColumns = line.size() == length;
  if (!inColumns) {
    splitCells(line, kBlanks, numbers);
    inColumns = numbers.size() != count;
  }
  if (inColumns) {
    // SciPy makes each field narrower than its format says.
    const std::size_t lacking = fields_[0].letter == 'e' && line.size() + count == length ? 1 : 0;
    numbers.resize(count);
    for (std::size_t place = 0; place < count; ++place) {
      const Field& field = fields_[place];
      numbers[place] = trimmed(
          line.substr(std::min(field.start - lacking * place, line.size()), field.width - lacking));
      require(!numbers[place].empty(), "expected ", count, " numbers on the line, in the format ",
              text_);
    }
  }
  for (std::size_t place = 0; place < count; ++place)
    if (fields_[place].letter != 'i')
      respell(numbers[place], fields_[place], inColumns);
}

/// Fortran writes 1.5D+01, 1.5E 01 and 1.5-101, may imply the point, and scales what has no
/// exponent.
void FortranFormat::respell(std::string& number, const Field& field, bool inColumns) {
  const std::size_t end = std::min(number.find_first_not_of("0123456789.", 1), number.size());
  const std::string_view digits = std::string_view(number).substr(0, end);
  std::string_view exponent = std::string_view(number).substr(end);
  if (digits.find_first_of("0123456789") == std::string_view::npos)
    return;  // Inf, NaN or no number.
  if (!exponent.empty() &&
      std::string_view("eEdDqQ").find(exponent.front()) != std::string_view::npos)
    exponent = trimmed(exponent.substr(1));
  else if (!exponent.empty() && exponent.front() != '+' && exponent.front() != '-')
    return;
  take(exponent, '+');
  std::optional<int> power = end < number.size()   ? takeCount(exponent)
                             : field.letter == 'g' ? 0
                                                   : -field.scale;
  require(power && exponent.empty(), quote(number), " is not a number");
  if (inColumns && field.decimals > 0 && digits.find('.') == std::string_view::npos) {
    require(field.letter == 'f' || digits.find_first_of("123456789") == std::string_view::npos,
            quote(number), " has no decimal point, so Fortran would take its last ", field.decimals,
            " digits for decimals, and C would not; write the point");
    *power -= field.decimals;
  }
  number.resize(end);
  number += 'e' + std::to_string(*power);
}

}  // namespace spargo::io
