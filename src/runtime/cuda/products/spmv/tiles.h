// The general SpMV, for any type and index width. It reads CSR as it is.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/rules.h"
#include "runtime/kernels/products.h"

namespace spargo::cuda {

template <typename Index>
struct TileArrays;

/// A matrix cut into tiles of equal work, counting one for each row and each entry. Making it takes
/// one small launch and does not wait for the device.
class Tiles {
public:
  Tiles(Context& context, const CsrOperand& a, TileSize size);

  std::int64_t count() const { return count_; }
  template <typename Index>
  TileArrays<Index> arrays() const;

  /// Both need tiles of at most kLargestTile.
  void multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                const ProductSpec& spec) const;
  /// y = alpha transpose(a) x + beta y, by atomic additions, for sums in f32 or f64.
  void multiplyTransposed(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                          const ProductSpec& spec) const;

private:
  std::int64_t count_;
  DeviceMemory memory_;
  /// A launch has waited for the edges, so later ones may read them before their turn.
  mutable bool wereAwaited_ = false;
};

}  // namespace spargo::cuda
