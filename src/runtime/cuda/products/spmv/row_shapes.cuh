// Finds rows whose columns lie at the same offsets from the diagonal, as in any stencil. One row
// of each shape then gives the columns of all, from the cache.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/planning.h"

namespace spargo::cuda {

/// The first row that was found to have the shape.
struct alignas(16) RowShape {
  int row, firstEntry, length;
  int isShared;
};

struct RowShapeArrays {
  static constexpr int kCapacity = 4096;
  static constexpr std::uint16_t kNone = 0xffff;

  RowShape* shapes;
  std::uint16_t* idOfRow;

  __device__ bool isShared(int row) const {
    return idOfRow[row] != kNone && shapes[idOfRow[row]].isShared != 0;
  }
};

/// `table` is a hash table of shapes: a hash in the upper half of a slot, and 1 + a row in the
/// lower.
static __global__ void findRowShapes(CsrArrays<void, int> a, unsigned long long* table,
                                     RowShapeArrays out) {
  constexpr int kMostProbes = 8;
  if (globalThread() >= a.rows)
    return;
  const int row = static_cast<int>(globalThread());
  const int begin = a.positions[row], length = a.positions[row + 1] - begin;
  unsigned hash = length;
  for (int i = 0; i < length; ++i)
    hash = (__funnelshift_l(hash, hash, 13) ^ (a.coordinates[begin + i] - row)) * 0x9e3779b1U;

  const auto hasShapeOf = [&](int other) {
    const int otherBegin = a.positions[other];
    bool same = a.positions[other + 1] - otherBegin == length;
    for (int i = 0; same && i < length; ++i)
      same = a.coordinates[otherBegin + i] - other == a.coordinates[begin + i] - row;
    return same;
  };
  std::uint16_t found = RowShapeArrays::kNone;
  for (int probe = 0; probe < kMostProbes && found == RowShapeArrays::kNone; ++probe) {
    const unsigned id = ((hash >> 16) + probe) % RowShapeArrays::kCapacity;
    RowShape& shape = out.shapes[id];
    // A stale zero from the first-level cache costs only the exchange.
    unsigned long long slot = table[id];
    if (slot == 0)
      slot = atomicCAS(table + id, 0, static_cast<unsigned long long>(hash) << 32 | (row + 1));
    if (slot == 0) {
      shape.row = row;
      shape.firstEntry = begin;
      shape.length = length;
      found = id;
    } else if (slot >> 32 == hash && hasShapeOf(static_cast<int>(slot) - 1)) {
      if (shape.isShared == 0)
        shape.isShared = 1;
      found = id;
    }
  }
  out.idOfRow[row] = found;
}

class RowShapes {
public:
  RowShapes(Context& context, const CsrOperand& a)
      : shapes_(allocateFilled(context, RowShapeArrays::kCapacity, sizeof(RowShape), 0)),
        idOfRow_(context.allocate(a.rows * sizeof(std::uint16_t))) {
    const DeviceMemory table =
        allocateFilled(context, RowShapeArrays::kCapacity, sizeof(unsigned long long), 0);
    launch(context, findRowShapes, gridOver(a.rows), CsrArrays<void, int>(a),
           address<unsigned long long>(table), arrays());
  }

  RowShapeArrays arrays() const {
    return {address<RowShape>(shapes_), address<std::uint16_t>(idOfRow_)};
  }

private:
  DeviceMemory shapes_, idOfRow_;
};

}  // namespace spargo::cuda
