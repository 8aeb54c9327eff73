// The values of a product whose pattern is given.
#include <cstdint>

#include "runtime/cpu/products/spgemm/short_row.h"
#include "runtime/cpu/products/spgemm/typed_product.h"
#include "runtime/cpu/products/vector_units.h"

namespace spargo::cpu {
namespace {

template <typename Index, typename Value>
struct Summing {
  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t lastRow) const {
    // The sums of a wider row miss the cache, which costs more than putting a short row in order.
    constexpr Index kColumnsInCache = 1 << 18;
    const auto& [a, b, c] = product;
    ShortRow<Index, Value> shortRow(a, b, entries);
    Index columns[kShortRowProducts];
    for (std::int64_t row = firstRow; row < lastRow; ++row) {
      const Index first = c.positions[row], end = c.positions[row + 1];
      if (first < end && c.columns[end - 1] - c.columns[first] > kColumnsInCache &&
          shortRow.gather(row)) {
        shortRow.write(columns, c.values + first, alpha);
      } else {
        product.addProducts(row, sums);
        product.takeSums(row, alpha, sums, [&](Index column) { return used.numberOf(column); });
      }
    }
  }

  TypedProduct<Index, Value> product;
  const UsedColumns<Index>& used;
  EntryCounts entries;
  Multiplier<Value> alpha;
  Value* sums;
};

/// `entryAfter` has a zero for each column and one more, before and after.
template <typename Index, typename Value>
void sumMaskedRow(const TypedProduct<Index, Value>& product, const UsedColumns<Index>& used,
                  std::int64_t row, Index* hits, Index* entryAfter) {
  const TypedCsr<Index, Value> c = product.c;
  const Index first = c.positions[row], end = c.positions[row + 1];
  if (first == end)
    return;
  for (Index entry = first; entry < end; ++entry) {
    entryAfter[used.numberOf(c.columns[entry])] = entry + 1;
    c.values[entry] = Value{};
  }
  product.forEachProduct(row, [&](Index number, Value term) {
    if (const Index after = entryAfter[number]; after != 0) {
      c.values[after - 1] += term;
      if (hits)
        hits[after - 1] = 1;
    }
  });
  for (Index entry = first; entry < end; ++entry)
    entryAfter[used.numberOf(c.columns[entry])] = 0;
}

/// Calls `visitor(product, used)` in the operands' types.
template <typename Visitor>
void visitProduct(const CsrOperand& a, const CsrOperand& b, const CsrOperand& c, Visitor visitor) {
  visitIndexType(a, [&]<typename Index>() {
    const UsedColumns<Index> used(b);
    visitSumType(a.type,
                 [&]<typename Value>() { visitor(typedProduct<Value>(a, b, c, used), used); });
  });
}

}  // namespace

void CpuSpgemmKernels::multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                                      const CsrOperand& c, Scalar alpha,
                                      const ProductProfile& /*profile*/) {
  visitProduct(
      a, b, c,
      [&]<typename Index, typename Value>(TypedProduct<Index, Value> product, const auto& used) {
        ThreadArrays sums(used.count() * sizeof(Value));
        forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
          const Summing<Index, Value> summing{product,
                                              used,
                                              {a.entries, b.entries},
                                              Multiplier<Value>(alpha),
                                              sums.of<Value>(thread)};
          runOn<kIsVectorized<Value, Index>>(widestVectorUnit(), summing, firstRow, lastRow);
        });
      });
  ++context.stats().launches;
}

void CpuSpgemmKernels::multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                                      const CsrOperand& c, DevicePtr hits) {
  visitProduct(
      a, b, c,
      [&]<typename Index, typename Value>(TypedProduct<Index, Value> product, const auto& used) {
        ThreadArrays entries((used.count() + std::size_t{1}) * sizeof(Index));
        forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
          auto* const ownEntries = entries.of<Index>(thread);
          for (std::int64_t row = firstRow; row < lastRow; ++row)
            sumMaskedRow(product, used, row, address<Index>(hits), ownEntries);
        });
      });
  ++context.stats().launches;
}

}  // namespace spargo::cpu
