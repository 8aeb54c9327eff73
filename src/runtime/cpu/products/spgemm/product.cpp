// A whole product on the CPU. One pass counts each row's entries, and a second writes them.
#include <cstdint>
#include <functional>

#include "runtime/cpu/products/spgemm/long_row.h"
#include "runtime/cpu/products/spgemm/short_row.h"
#include "runtime/cpu/products/spgemm/typed_product.h"
#include "runtime/cpu/products/vector_units.h"

namespace spargo::cpu {
namespace {

template <typename Index, typename Rows>
struct Counting {
  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t lastRow) const {
    ShortRow<Index> shortRow(a, b, entries);
    for (std::int64_t row = firstRow; row < lastRow; ++row) {
      counts[row] = shortRow.gather(row) ? shortRow.countColumns()
                                         : RowCounter<Rows>::count(a, row, rowsOfB, marks);
    }
  }

  TypedCsr<Index> a, b;
  Rows rowsOfB;
  EntryCounts entries;
  RowCounter<Rows>::Mark* marks;
  Index* counts;
};

/// Writes the numbers of columns, as `b` has them.
template <typename Index, typename Value, typename Rows>
struct Writing {
  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t lastRow) {
    const auto& [a, b, c] = product;
    ShortRow<Index, Value> shortRow(a, b, entries);
    for (std::int64_t row = firstRow; row < lastRow; ++row) {
      const Index first = c.positions[row], end = c.positions[row + 1];
      if (end - first <= kShortRowProducts && shortRow.gather(row)) {
        shortRow.write(columns + first, c.values + first, alpha);
      } else {
        writeLongRow(row, {columns + first, columns + end});
      }
    }
  }

  [[gnu::always_inline]] void writeLongRow(std::int64_t row, std::span<Index> own) {
    const auto& [a, b, c] = product;
    if constexpr (std::is_same_v<Rows, PlainRows<Index>>) {
      lister.list(a, row, rowsOfB, own, [a, b, sums = sums](Index entry, Index place) {
        // Two statements, so that no fused multiply-add makes other bits than a rerun's.
        const Value term = a.values[entry] * b.values[place];
        sums[b.columns[place]] += term;
      });
    } else {
      lister.list(a, row, rowsOfB, own, [](Index, Index) {});
      product.addProducts(row, sums);
    }
    product.takeSums(row, alpha, sums, std::identity());
  }

  TypedProduct<Index, Value> product;
  Rows rowsOfB;
  EntryCounts entries;
  Multiplier<Value> alpha;
  RowLister<Index> lister;
  Value* sums;
  Index* columns;
};

template <typename Index, typename Rows>
class Multiplication {
public:
  Multiplication(const CsrOperand& a, const CsrOperand& b, const UsedColumns<Index>& used,
                 Rows rowsOfB)
      : a_(a), b_(b), used_(used), rowsOfB_(rowsOfB) {}

  /// Returns the number of entries, which may be more than the positions hold.
  std::int64_t writePositions(Index* positions) const {
    const TypedCsr<Index> left = typedCsr<Index>(a_),
                          right{address<Index>(b_.positions), used_.numbers()};
    ThreadArrays marks(RowCounter<Rows>::bytesFor(used_.count()));
    forRowPieces(a_, b_, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
      const Counting<Index, Rows> counting{left,
                                           right,
                                           rowsOfB_,
                                           {a_.entries, b_.entries},
                                           marks.of<typename RowCounter<Rows>::Mark>(thread),
                                           positions + 1};
      runOn<kIsVectorized<float, Index>>(unit_, counting, firstRow, lastRow);
    });
    std::int64_t entries = positions[0] = 0;
    for (std::int64_t row = 1; row <= a_.rows; ++row)
      positions[row] = static_cast<Index>(entries += positions[row]);
    return entries;
  }

  template <typename Value>
  void writeEntries(const CsrOperand& c, Scalar alpha) const {
    const TypedProduct<Index, Value> product = typedProduct<Value>(a_, b_, c, used_);
    auto* const columns = address<Index>(c.coordinates);
    ThreadArrays bitmaps(RowLister<Index>::bytesFor(used_.count())),
        sums(used_.count() * sizeof(Value));
    forRowPieces(a_, b_, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
      const Writing<Index, Value, Rows> writing{product,
                                                rowsOfB_,
                                                {a_.entries, b_.entries},
                                                Multiplier<Value>(alpha),
                                                {bitmaps.of<Word>(thread), used_.count()},
                                                sums.of<Value>(thread),
                                                columns};
      runOn<kIsVectorized<Value, Index>>(unit_, writing, firstRow, lastRow);
      if (used_.renumbers())
        for (Index entry = product.c.positions[firstRow]; entry < product.c.positions[lastRow];
             ++entry)
          columns[entry] = used_.columnOf(columns[entry]);
    });
  }

private:
  const CsrOperand &a_, &b_;
  const UsedColumns<Index>& used_;
  Rows rowsOfB_;
  VectorUnit unit_ = widestVectorUnit();
};

}  // namespace

ProductProfile CpuSpgemmKernels::multiply(Context& context, const CsrOperand& a,
                                          const CsrOperand& b, Scalar alpha, DevicePtr positions,
                                          AllocateProduct allocate) {
  visitIndexType(a, [&]<typename Index>() {
    const UsedColumns<Index> used(b);
    const auto multiplyBy = [&]<typename Rows>(Rows rowsOfB) {
      const Multiplication<Index, Rows> multiplication(a, b, used, rowsOfB);
      const std::int64_t entries = multiplication.writePositions(address<Index>(positions));
      const CsrOperand c = productOperand(a, b, positions, entries, allocate(entries));
      if (c.coordinates)
        visitSumType(a.type, [&]<typename Value>() {
          multiplication.template writeEntries<Value>(c, alpha);
        });
    };
    const PlainRows<Index> plain{address<Index>(b.positions), used.numbers()};
    const Packing<Index> packing(plain, a, b);
    if (packing.pays())
      multiplyBy(packing.rows());
    else
      multiplyBy(plain);
  });
  context.stats().launches += 2;
  return {};
}

}  // namespace spargo::cpu
