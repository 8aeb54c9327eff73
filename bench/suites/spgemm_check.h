// Checks the square of a matrix without forming it on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bench/matrices.h"
#include "bench/random_values.h"
#include "runtime/core/context.h"

namespace spargo::bench {

class SquareCheck {
public:
  SquareCheck(const Matrix& matrix, const RandomValues& values);

  /// The largest error of C x against A (A x) for a random x, relative to the magnitudes of a row's
  /// terms. Infinite if a row has the wrong number of entries, or columns that do not ascend.
  /// `square` is f32 or f64, and is fetched a piece at a time.
  double errorOf(Context& context, const Tensor& square) const;

private:
  /// `staging` has room for the rows' values and columns.
  template <typename Value>
  double errorOfRows(Context& context, const Tensor& square, std::int64_t firstRow,
                     std::int64_t lastRow, std::byte* staging) const;

  std::vector<double> x_, expected_, magnitudes_;
  std::vector<std::int64_t> positions_;
};

}  // namespace spargo::bench
