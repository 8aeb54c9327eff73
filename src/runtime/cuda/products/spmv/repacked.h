// Forms of a matrix that hold their own copy of its values, in the order that their kernel reads.
#pragma once

#include <memory>

#include "runtime/cuda/products/features.h"
#include "runtime/kernels/products.h"

namespace spargo::cuda {

/// For one element type that has tuned kernels, and 32-bit indices.
class Repacked {
public:
  virtual ~Repacked() = default;

  /// Must come before the first multiply, and again when the values have changed.
  virtual void copyValues(Context& context, const CsrOperand& a) = 0;
  virtual void multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                        const ProductSpec& spec) const = 0;
};

/// For rows of like lengths: one thread a row, and as few bytes of columns as each slice allows.
std::unique_ptr<Repacked> packSlices(Context& context, const CsrOperand& a);

/// For rows of any lengths: as many lanes as each needs, and 16 bits for most columns.
std::unique_ptr<Repacked> packStrands(Context& context, const CsrOperand& a);
/// The same with the rows in the order of their clusters.
std::unique_ptr<Repacked> packClusteredStrands(Context& context, const CsrOperand& a);

/// For scattered columns: one block a panel of rows, whose entries are sorted by column so that
/// gathers share cache lines. Null if no cut into panels fits the card's shared memory.
std::unique_ptr<Repacked> packPanels(Context& context, const CsrOperand& a);

}  // namespace spargo::cuda
