#include "testing/reference.h"

#include <random>
#include <utility>

#include "runtime/ops/structure/assemble.h"

namespace spargo::testing::reference {
namespace {

Number smallNumber(std::minstd_rand& random, bool complex) {
  constexpr double kChoices[] = {-3, -2, -1, 1, 2, 3};
  return {kChoices[random() % 6], complex ? kChoices[random() % 6] : 0};
}

std::vector<Number> elementsOf(const Matrix& matrix) {
  std::vector<Number> elements(matrix.rows * matrix.columns);
  for (const Entry& entry : matrix.entries)
    elements[entry.row * matrix.columns + entry.column] += entry.value;
  return elements;
}

template <typename T>
T toElement(Number value) {
  // Through a wide integer, so that a narrow one wraps.
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(static_cast<std::int64_t>(value.real()));
  else
    return numericCast<T>(Complex<double>{value.real(), value.imag()});
}

template <typename T>
Number toNumber(T element) {
  const auto wide = numericCast<Complex<double>>(element);
  return {wide.re, wide.im};
}

}  // namespace

Matrix filled(std::int64_t rows, std::int64_t columns, Number value) {
  Matrix matrix{rows, columns};
  for (std::int64_t row = 0; row < rows; ++row)
    for (std::int64_t column = 0; column < columns; ++column)
      matrix.entries.push_back({row, column, value});
  return matrix;
}

Matrix randomDense(std::int64_t rows, std::int64_t columns, unsigned seed, bool complex) {
  std::minstd_rand random(seed);
  Matrix matrix = filled(rows, columns, 0);
  for (Entry& entry : matrix.entries)
    entry.value = smallNumber(random, complex);
  return matrix;
}

Matrix randomSparse(std::int64_t rows, std::int64_t columns, unsigned seed, bool complex) {
  std::minstd_rand random(seed);
  Matrix matrix{rows, columns};
  for (std::int64_t row = 0; row + 1 < rows; ++row) {
    if (row % 7 == 3)
      continue;
    const std::int64_t widestGap = row == 1 ? 1 : 1 + random() % (columns + 1);
    for (std::int64_t column = random() % widestGap; column < columns;
         column += 1 + random() % widestGap)
      matrix.entries.push_back({row, column, smallNumber(random, complex)});
  }
  return matrix;
}

Matrix transposed(Matrix matrix, bool conjugated) {
  std::swap(matrix.rows, matrix.columns);
  for (Entry& entry : matrix.entries)
    entry = {entry.column, entry.row, conjugated ? std::conj(entry.value) : entry.value};
  return matrix;
}

Matrix multiply(Number alpha, const Matrix& a, const Matrix& b, Number beta, const Matrix& c) {
  const std::vector<Number> right = elementsOf(b);
  Matrix result = filled(a.rows, b.columns, 0);
  for (const Entry& entry : a.entries)
    for (std::int64_t column = 0; column < b.columns; ++column)
      result.entries[entry.row * b.columns + column].value +=
          alpha * entry.value * right[entry.column * b.columns + column];
  for (const Entry& entry : c.entries)
    result.entries[entry.row * b.columns + entry.column].value += beta * entry.value;
  return result;
}

Matrix sample(Number alpha, const Matrix& a, const Matrix& b, Number beta, Matrix mask,
              bool scaleByMask) {
  const std::vector<Number> left = elementsOf(a), right = elementsOf(b);
  for (Entry& entry : mask.entries) {
    Number dot = 0;
    for (std::int64_t k = 0; k < a.columns; ++k)
      dot += left[entry.row * a.columns + k] * right[k * b.columns + entry.column];
    entry.value = scaleByMask ? alpha * dot * entry.value : alpha * dot + beta * entry.value;
  }
  return mask;
}

Tensor toTensor(const Matrix& matrix, ElementType type, const Format& format) {
  EntryList list{{matrix.rows, matrix.columns},
                 {{}, {}},
                 type,
                 Buffer::create(matrix.entries.size() * sizeOf(type))};
  visitType(type, [&]<typename T>() {
    T* value = list.values->write<T>().data();
    for (const Entry& entry : matrix.entries) {
      list.coordinates[0].push_back(entry.row);
      list.coordinates[1].push_back(entry.column);
      *value++ = toElement<T>(entry.value);
    }
  });
  return fromEntries(list, format);
}

Tensor toVector(const Matrix& column, ElementType type) {
  return {type, Shape{column.rows}, toTensor(column, type).values()};
}

Matrix toMatrix(const Tensor& tensor) {
  const EntryList list = toEntries(tensor);
  const bool isVector = tensor.rank() == 1;
  Matrix matrix{tensor.size(0), isVector ? 1 : tensor.size(1)};
  visitType(list.type, [&]<typename T>() {
    for (const T& value : list.values->read<T>()) {
      const std::size_t i = matrix.entries.size();
      matrix.entries.push_back(
          {list.coordinates[0][i], isVector ? 0 : list.coordinates[1][i], toNumber(value)});
    }
  });
  return matrix;
}

::testing::AssertionResult holds(const Tensor& tensor, const Matrix& expected) {
  const Matrix actual = toMatrix(tensor);
  if (actual.rows != expected.rows || actual.columns != expected.columns)
    return ::testing::AssertionFailure()
           << describe(tensor) << " is not " << expected.rows << "x" << expected.columns;
  const std::vector<Number> got = elementsOf(actual), wanted = elementsOf(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Number rounded =
        visitType(tensor.type(), [&]<typename T>() { return toNumber(toElement<T>(wanted[i])); });
    if (got[i] != rounded)
      return ::testing::AssertionFailure()
             << "(" << i / actual.columns << ", " << i % actual.columns << ") is " << got[i]
             << ", not " << rounded;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace spargo::testing::reference
