// What the CPU's products share: a typed view of the matrix, and its rows divided among threads.
#pragma once

#include <cstdint>

#include "runtime/cpu/address.h"
#include "runtime/cpu/products/vector_units.h"
#include "support/function_ref.h"

namespace spargo::cpu {

template <typename T, typename Index>
struct CsrArrays {
  explicit CsrArrays(const CsrOperand& matrix)
      : entries(matrix.entries),
        positions(address<const Index>(matrix.positions)),
        coordinates(address<const Index>(matrix.coordinates)),
        values(address<const T>(matrix.values)) {}

  /// Asks the cache for the row of `dense` that a later entry will gather.
  template <typename Element>
  [[gnu::always_inline]] void prefetchGather(std::int64_t entry, const Element* dense,
                                             std::int64_t stride, std::int64_t width) const {
    constexpr std::int64_t kEntriesAhead = 12;
    constexpr std::int64_t kLine = 64 / sizeof(Element);
    if (entry + kEntriesAhead >= entries)
      return;
    const Element* row = dense + coordinates[entry + kEntriesAhead] * stride;
    for (std::int64_t column = 0; column < width; column += kLine)
      __builtin_prefetch(row + column);
  }

  std::int64_t entries;
  const Index* positions;
  const Index* coordinates;
  const T* values;
};

template <typename Sum>
TypedSpec<Sum> typedSpec(Context& context, const ProductSpec& spec) {
  return TypedSpec<Sum>(spec, address<const Sum>(spec.biasValues(context)));
}

/// Runs `body(begin, end)` over ranges of rows that hold about equal work. Each entry and each row
/// costs `width` operations.
void forEachRowRange(const CsrOperand& matrix, std::int64_t width,
                     FunctionRef<void(std::int64_t, std::int64_t)> body);

/// Runs `make<T, Index>().run(begin, end)` over all rows, on the widest vector unit that applies.
template <typename Make>
KernelName runOverRows(Context& context, const CsrOperand& matrix, ElementType type,
                       std::int64_t width, const Make& make) {
  VectorUnit unit = VectorUnit::Baseline;
  visitKernelType(type, [&]<typename T>() {
    visitIndexType(matrix, [&]<typename Index>() {
      if (kIsVectorized<T, Index>)
        unit = widestVectorUnit();
      const auto kernel = make.template operator()<T, Index>();
      forEachRowRange(matrix, width, [&](std::int64_t begin, std::int64_t end) {
        runOn<kIsVectorized<T, Index>>(unit, kernel, begin, end);
      });
    });
  });
  ++context.stats().launches;
  return nameOf(unit);
}

/// A dense matrix in row-major order: its own values, or a copy if it is column-major.
class RowMajor {
public:
  RowMajor(Context& context, const DenseOperand& matrix);

  template <typename T>
  const T* values() const {
    return address<const T>(values_);
  }

private:
  DeviceMemory copy_;
  DevicePtr values_;
};

}  // namespace spargo::cpu
