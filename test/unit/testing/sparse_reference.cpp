#include "testing/sparse_reference.h"

#include <map>
#include <utility>

namespace spargo::testing::reference {
namespace {

using Entries = std::map<std::pair<std::int64_t, std::int64_t>, Number>;

Entries entriesOf(const Matrix& matrix) {
  Entries entries;
  for (const Entry& entry : matrix.entries)
    entries[{entry.row, entry.column}] += entry.value;
  return entries;
}

Matrix matrixOf(std::int64_t rows, std::int64_t columns, const Entries& entries) {
  Matrix matrix{rows, columns};
  for (const auto& [place, value] : entries)
    matrix.entries.push_back({place.first, place.second, value});
  return matrix;
}

std::string describe(const Entry& entry) {
  return concat("(", entry.row, ", ", entry.column, ") = ", entry.value);
}

}  // namespace

Matrix sparseProduct(const Matrix& a, const Matrix& b, Number alpha) {
  std::map<std::int64_t, std::vector<Entry>> rows;
  for (const Entry& entry : b.entries)
    rows[entry.row].push_back(entry);
  Entries product;
  for (const Entry& left : a.entries)
    for (const Entry& right : rows[left.column])
      product[{left.row, right.column}] += alpha * left.value * right.value;
  return matrixOf(a.rows, b.columns, product);
}

Matrix sparseSum(const Matrix& a, Number beta, const Matrix& b) {
  Entries sum = entriesOf(a);
  for (const Entry& entry : b.entries)
    sum[{entry.row, entry.column}] += beta * entry.value;
  return matrixOf(a.rows, a.columns, sum);
}

Matrix sparseMasked(const Matrix& a, const Matrix& mask) {
  const Entries weights = entriesOf(mask);
  Matrix masked{a.rows, a.columns};
  for (const Entry& entry : a.entries)
    if (const auto weight = weights.find({entry.row, entry.column}); weight != weights.end())
      masked.entries.push_back({entry.row, entry.column, entry.value * weight->second});
  return masked;
}

::testing::AssertionResult stores(const Tensor& tensor, const Matrix& expected) {
  const Matrix actual = toMatrix(tensor);
  if (tensor.shape() != Shape{expected.rows, expected.columns} ||
      actual.entries.size() != expected.entries.size())
    return ::testing::AssertionFailure()
           << spargo::describe(tensor) << " with " << actual.entries.size() << " entries is not "
           << expected.rows << "x" << expected.columns << " with " << expected.entries.size();
  for (std::size_t place = 0; place < actual.entries.size(); ++place) {
    const Entry &got = actual.entries[place], &wanted = expected.entries[place];
    if (got.row != wanted.row || got.column != wanted.column || got.value != wanted.value)
      return ::testing::AssertionFailure()
             << "entry " << place << " is " << describe(got) << ", not " << describe(wanted);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace spargo::testing::reference
