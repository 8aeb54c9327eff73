// The values of a product on the CPU. One thread sums a row, in the order of the first factor's
// entries, so the bits do not depend on the thread count.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/cpu/spgemm/kernels.h"
#include "runtime/cpu/spgemm/rows.h"

namespace spargo::cpu {
namespace {

/// Calls `visit(column, product)` for each product of the row.
template <typename Index, typename Value, typename Visit>
void forEachProduct(TypedCsr<Index, Value> a, std::int64_t row, TypedCsr<Index, Value> b,
                    Visit visit) {
  for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry) {
    const Index inner = a.columns[entry];
    const Value scale = a.values[entry];
    for (Index place = b.positions[inner], last = b.positions[inner + 1]; place < last; ++place)
      visit(b.columns[place], scale * b.values[place]);
  }
}

template <typename Index, typename Value>
struct Product {
  Product(const CsrOperand& left, const CsrOperand& right, const CsrOperand& result)
      : used(right),
        a(typedCsr<Index, Value>(left)),
        b(typedCsr<Index, Value>(right)),
        c(typedCsr<Index, Value>(result)) {
    b.columns = used.numbers();
  }

  /// `sums` has a zero for each column, before and after.
  void sumRow(std::int64_t row, Multiplier<Value> alpha, Value* __restrict sums) const {
    forEachProduct(a, row, b, [sums](Index column, Value product) { sums[column] += product; });
    for (Index entry = c.positions[row], end = c.positions[row + 1]; entry < end; ++entry)
      c.values[entry] = alpha(std::exchange(sums[used.numberOf(c.columns[entry])], Value{}));
  }

  /// `entryAfter` has a zero for each column and one more, before and after.
  void sumMaskedRow(std::int64_t row, Index* hits, Index* entryAfter) const {
    const Index first = c.positions[row], end = c.positions[row + 1];
    if (first == end)
      return;
    for (Index entry = first; entry < end; ++entry) {
      entryAfter[used.numberOf(c.columns[entry])] = entry + 1;
      c.values[entry] = Value{};
    }
    forEachProduct(a, row, b, [&](Index column, Value product) {
      if (const Index after = entryAfter[column]; after != 0) {
        c.values[after - 1] += product;
        if (hits)
          hits[after - 1] = 1;
      }
    });
    for (Index entry = first; entry < end; ++entry)
      entryAfter[used.numberOf(c.columns[entry])] = 0;
  }

  UsedColumns<Index> used;
  TypedCsr<Index, Value> a, b, c;
};

/// Calls `visitor(product)` with the Product of the operands' types.
template <typename Visitor>
void visitProduct(const CsrOperand& a, const CsrOperand& b, const CsrOperand& c, Visitor visitor) {
  visitIndexType(a, [&]<typename Index>() {
    visitSumType(a.type, [&]<typename Value>() { visitor(Product<Index, Value>(a, b, c)); });
  });
}

}  // namespace

void CpuSpgemmKernels::multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                                      const CsrOperand& c, Scalar alpha,
                                      const ProductProfile& /*profile*/) {
  visitProduct(a, b, c, [&]<typename Index, typename Value>(const Product<Index, Value>& product) {
    ThreadArrays sums(product.used.count() * sizeof(Value));
    forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
      auto* const ownSums = sums.of<Value>(thread);
      const Multiplier<Value> scaling(alpha);
      for (std::int64_t row = firstRow; row < lastRow; ++row)
        product.sumRow(row, scaling, ownSums);
    });
  });
  ++context.stats().launches;
}

void CpuSpgemmKernels::multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                                      const CsrOperand& c, DevicePtr hits) {
  visitProduct(a, b, c, [&]<typename Index, typename Value>(const Product<Index, Value>& product) {
    ThreadArrays entries((product.used.count() + std::size_t{1}) * sizeof(Index));
    forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
      auto* const ownEntries = entries.of<Index>(thread);
      for (std::int64_t row = firstRow; row < lastRow; ++row)
        product.sumMaskedRow(row, address<Index>(hits), ownEntries);
    });
  });
  ++context.stats().launches;
}

}  // namespace spargo::cpu
