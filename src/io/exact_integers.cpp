#include "io/exact_integers.h"

#include <charconv>
#include <cmath>
#include <limits>

namespace spargo::io {

void noteIfRounded(std::vector<RoundedInteger>& rounded, std::int64_t entry,
                   std::string_view word) {
  word.remove_prefix(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
  std::uint64_t magnitude = 0;
  const auto [stop, error] = std::from_chars(word.begin(), word.end(), magnitude);
  if (error == std::errc() && stop == word.end() &&
      static_cast<__int128>(static_cast<double>(magnitude)) != magnitude)
    rounded.push_back({entry, magnitude});
}

void restoreIntegers(TensorData& data, const std::vector<RoundedInteger>& rounded) {
  using Signed = std::numeric_limits<std::int64_t>;
  if (rounded.empty())
    return;
  const std::span<const double> reals = data.valuesAs<double>();
  TensorData exact = {.values = std::vector<std::byte>(data.values.size())};
  bool fitsSigned = true;
  bool fitsUnsigned = true;
  auto next = rounded.begin();
  for (std::int64_t entry = 0; entry < std::ssize(reals); ++entry) {
    const double real = reals[entry];
    if (std::trunc(real) != real || std::abs(real) > 0x1p64)
      return;
    auto value = static_cast<__int128>(real);
    if (next != rounded.end() && next->entry == entry)
      value = (real < 0 ? -1 : 1) * static_cast<__int128>(next++->magnitude);
    fitsSigned &= value >= Signed::min() && value <= Signed::max();
    fitsUnsigned &= value >= 0 && value <= std::numeric_limits<std::uint64_t>::max();
    exact.valuesAs<std::uint64_t>()[entry] = static_cast<std::uint64_t>(value);
  }
  if (!fitsSigned && !fitsUnsigned)
    return;
  data.type = ElementType::I64;
  data.isUnsigned = !fitsSigned;
  data.values = std::move(exact.values);
}

}  // namespace spargo::io
