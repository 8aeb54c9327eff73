// Incomplete factors in one launch. A thread takes an entry, with the rows in the order of their
// levels, and gathers its terms as they arrive. So nothing is written twice and no fence is needed.

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/solve/parts.h"
#include "runtime/cuda/solve/waiting.cuh"

namespace spargo::cuda {
namespace {

using structure::IndexOps;
using structure::Indices;

template <typename T, typename Index>
__global__ void findZeroPivots(Rows<Index> rows, const T* values, unsigned long long* first) {
  if (globalThread() >= rows.count)
    return;
  const Index place = rows.diagonal(static_cast<Index>(globalThread()));
  if (place < 0 || (values && isZero(values[place])))
    atomicMin(first, static_cast<unsigned long long>(globalThread()));
}

template <typename Index>
__global__ void measureRows(Rows<Index> rows, const Index* order, Index* lengths) {
  if (const std::int64_t place = globalThread(); place < rows.count)
    lengths[place] = rows.positions[order[place] + 1] - rows.positions[order[place]];
}

/// The entries of the rows `order`, one row after another.
template <typename Index>
struct OrderedEntries {
  const Index* order;
  const Index* owners;  ///< Places in `order`.
  const std::int64_t* starts;
  std::int64_t count;
};

template <typename T, typename Index>
__global__ void __launch_bounds__(kWaitingThreads)
    factoriseEntries(Factoring<T, Index> all, OrderedEntries<Index> entries,
                     unsigned long long* counter) {
  forEachTicket(counter, ceilDiv(entries.count, kWaitingThreads), [&](std::int64_t ticket) {
    const std::int64_t wanted = ticket * kWaitingThreads + threadIdx.x;
    bool done = wanted >= entries.count;
    const std::int64_t item = done ? 0 : wanted;
    const Index owner = entries.owners[item], row = entries.order[owner];
    const auto place = static_cast<Index>(all.rows.positions[row] + item - entries.starts[owner]);
    FactorEntry entry(all, row, place);
    const Index pivotPlace = entry.pivot();
    // A lane may need another of its warp, so none waits on its own.
    while (!__all_sync(kWholeWarp, done)) {
      if (done)
        continue;
      const T pivot = pivotPlace < 0 ? T{} : peek(all.factors + pivotPlace);
      while (entry.hasTerm()) {
        const T left = peek(all.factors + entry.left()), right = peek(all.factors + entry.right());
        if (isPending(left) || isPending(right))
          break;
        entry.takeTerm(left, right);
      }
      done = !entry.hasTerm() && !isPending(pivot);
      if (done)
        publish(all.factors + place, entry.value(pivot));
    }
  });
}

template <typename T, typename Index>
void factoriseAs(Context& context, const FactorOperands& operands) {
  const CsrOperand& matrix = operands.matrix;
  const Factoring<T, Index> all{rowsOf<Index>(matrix),
                                rowsOf<Index>(operands.transposed),
                                address<const Index>(operands.sources),
                                address<const T>(matrix.values),
                                address<T>(operands.factors),
                                operands.cholesky};
  const IndexOps ops(context);
  const auto byLevel = levelOrderOf(context, matrix, /*upper=*/false);
  const auto* order = address<const Index>(ops.read(byLevel->rows).data);
  const Indices lengths = Indices::create(matrix.rows, sizeof(Index));
  launch(context, measureRows<Index>, gridOver(matrix.rows), all.rows, order,
         address<Index>(ops.write(lengths).data));
  const Indices starts = ops.offsets(lengths);
  const Indices owners =
      ops.stored(ops.expand(starts.first(matrix.rows), matrix.entries), sizeof(Index));

  context.queue().setBytes(operands.factors, kPendingByte, matrix.entries * sizeof(T));
  const DeviceMemory counter = allocateFilled(context, 1, sizeof(std::int64_t), kPendingByte);
  const std::int64_t tickets = ceilDiv(matrix.entries, kWaitingThreads);
  launch(context, factoriseEntries<T, Index>,
         waitingGrid(context, tickets, kLevelsInFlight * tickets / byLevel->levels), all,
         {order, address<const Index>(ops.read(owners).data),
          address<const std::int64_t>(ops.read(starts).data), matrix.entries},
         address<unsigned long long>(counter));
}

}  // namespace

std::optional<std::int64_t> firstZeroPivot(Context& context, const CsrOperand& matrix) {
  const DeviceMemory first = allocateFilled(context, 1, sizeof(std::int64_t), 0xff);
  visitSolveTypes(matrix, [&]<typename T, typename Index>() {
    launch(context, findZeroPivots<T, Index>, gridOver(matrix.rows), rowsOf<Index>(matrix),
           address<const T>(matrix.values), address<unsigned long long>(first));
  });
  const auto row = context.readBack<std::int64_t>(first.get());
  return row < 0 ? std::nullopt : std::optional(row);
}

void factoriseByLevels(Context& context, const FactorOperands& operands) {
  visitSolveTypes(operands.matrix,
                  [&]<typename T, typename Index>() { factoriseAs<T, Index>(context, operands); });
}

}  // namespace spargo::cuda
