#include "io/symmetry.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace spargo::io {
namespace {

/// Writes a value as it appears across the diagonal, and returns whether its type can hold that.
using Mirror = bool (*)(const std::byte* from, std::byte* to, Symmetry symmetry);

template <typename T>
bool mirror(const std::byte* from, std::byte* to, Symmetry symmetry) {
  T value = *reinterpret_cast<const T*>(from);
  if (symmetry == Symmetry::Hermitian)
    value = conjugate(value);
  if (symmetry == Symmetry::Skew) {
    if constexpr (std::is_integral_v<T>)
      if (value == (std::is_signed_v<T> ? std::numeric_limits<T>::min() : 1))
        return false;
    value = numericCast<T>(-numericCast<SumOf<T>>(value));
  }
  *reinterpret_cast<T*>(to) = value;
  return true;
}

class Expander {
public:
  Expander(Entries& entries, Symmetry symmetry)
      : data_(entries.data), lines_(entries.lines), symmetry_(symmetry) {}

  void expandSparse() {
    Indices& rows = data_.coordinates[0];
    Indices& columns = data_.coordinates[1];
    const std::int64_t stored = data_.count();
    std::int64_t above = 0;
    std::int64_t below = 0;
    for (std::int64_t entry = 0; entry < stored; ++entry) {
      above += rows[entry] < columns[entry];
      below += rows[entry] > columns[entry];
      if (symmetry_ == Symmetry::Skew && rows[entry] == columns[entry] && !isZeroAt(entry))
        throw LineError(lines_.of(entry), "a skew-symmetric matrix must have a zero diagonal");
    }
    data_.tally.above = above;
    data_.tally.below = below;
    if (above > 0 && below > 0)
      rejectEntriesOnBothSides();

    const std::int64_t total = stored + above + below;
    reserveLarge(rows, total);
    reserveLarge(columns, total);
    data_.values.resize(total * bytes_);
    for (std::int64_t entry = 0; entry < stored; ++entry) {
      if (rows[entry] == columns[entry])
        continue;
      mirrorEntry(entry, &data_.values[rows.size() * bytes_]);
      rows.push_back(columns[entry]);
      columns.push_back(rows[entry]);
    }
  }

  void expandDense() {
    const std::int64_t size = data_.shape[0];
    std::vector<std::byte> full(size * size * bytes_);
    std::int64_t entry = 0;
    for (std::int64_t column = 0; column < size; ++column) {
      for (std::int64_t row = column + (symmetry_ == Symmetry::Skew); row < size; ++row, ++entry) {
        mirrorEntry(entry, &full[(column * size + row) * bytes_]);
        std::memcpy(&full[(row * size + column) * bytes_], &data_.values[entry * bytes_], bytes_);
      }
    }
    data_.values = std::move(full);
  }

private:
  void mirrorEntry(std::int64_t entry, std::byte* to) const {
    if (!mirror_(&data_.values[entry * bytes_], to, symmetry_))
      throw LineError(lines_.of(entry), concat("the negated value does not fit ", data_.type));
  }

  bool isZeroAt(std::int64_t entry) const {
    return visitType(data_.type, [&]<typename T>() { return isZero(data_.valuesAs<T>()[entry]); });
  }

  /// With both (i,j) and (j,i) stored, the writer may have meant the value or twice the value.
  void rejectEntriesOnBothSides() const {
    const Indices& rows = data_.coordinates[0];
    const Indices& columns = data_.coordinates[1];
    std::vector<std::pair<std::int64_t, std::int64_t>> below;
    for (std::size_t entry = 0; entry < rows.size(); ++entry)
      if (rows[entry] > columns[entry])
        below.emplace_back(rows[entry], columns[entry]);
    std::sort(below.begin(), below.end());
    for (std::int64_t entry = 0; entry < std::ssize(rows); ++entry)
      if (std::binary_search(below.begin(), below.end(), std::pair(columns[entry], rows[entry])))
        throw LineError(lines_.of(entry),
                        concat("entry (", rows[entry] + 1, ", ", columns[entry] + 1,
                               ") is stored on both sides of the diagonal; keep one triangle, or "
                               "declare the matrix general"));
  }

  TensorData& data_;
  const EntryLines& lines_;
  const Symmetry symmetry_;
  const std::size_t bytes_ = sizeOf(data_.type);
  const Mirror mirror_ = visitType(data_.type, []<typename T>() -> Mirror { return &mirror<T>; });
};

}  // namespace

void expandSymmetry(Entries& entries, Symmetry symmetry) {
  Expander expander(entries, symmetry);
  if (entries.data.sparse)
    expander.expandSparse();
  else
    expander.expandDense();
}

}  // namespace spargo::io
