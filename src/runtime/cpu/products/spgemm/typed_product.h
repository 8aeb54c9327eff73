// The operands of a product in their types, and the sums of a row whose columns are known. One
// thread sums a row, in the order of the first factor's entries, so the bits do not depend on the
// thread count.
#pragma once

#include <cstdint>
#include <utility>

#include "runtime/cpu/products/spgemm/kernels.h"
#include "runtime/cpu/products/spgemm/rows.h"

namespace spargo::cpu {

/// The columns of `b` are the numbers that `used` gives them.
template <typename Index, typename Value>
struct TypedProduct {
  /// Calls `visit(number, product)` for each product of the row.
  template <typename Visit>
  [[gnu::always_inline]] void forEachProduct(std::int64_t row, Visit visit) const {
    for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry) {
      const Index inner = a.columns[entry];
      const Value scale = a.values[entry];
      for (Index place = b.positions[inner], last = b.positions[inner + 1]; place < last; ++place)
        visit(b.columns[place], scale * b.values[place]);
    }
  }

  [[gnu::always_inline]] void addProducts(std::int64_t row, Value* __restrict sums) const {
    forEachProduct(row, [sums](Index number, Value product) { sums[number] += product; });
  }

  /// Moves the row's sums to the result, which leaves them all zero again.
  template <typename NumberOf>
  [[gnu::always_inline]] void takeSums(std::int64_t row, Multiplier<Value> alpha,
                                       Value* __restrict sums, NumberOf numberOf) const {
    for (Index entry = c.positions[row], end = c.positions[row + 1]; entry < end; ++entry)
      c.values[entry] = alpha(std::exchange(sums[numberOf(c.columns[entry])], Value{}));
  }

  TypedCsr<Index, Value> a, b, c;
};

template <typename Value, typename Index>
TypedProduct<Index, Value> typedProduct(const CsrOperand& a, const CsrOperand& b,
                                        const CsrOperand& c, const UsedColumns<Index>& used) {
  TypedProduct<Index, Value> product{typedCsr<Index, Value>(a), typedCsr<Index, Value>(b),
                                     typedCsr<Index, Value>(c)};
  product.b.columns = used.numbers();
  return product;
}

}  // namespace spargo::cpu
