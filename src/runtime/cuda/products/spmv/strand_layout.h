#pragma once

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

struct StrandArrays;

/// A pattern cut into strands (strands.cuh). Making it waits for the device.
class StrandLayout {
public:
  /// Rows run in the given `order`, if it is not null, except that those of like lengths within a
  /// window share a slice, and that long rows come first.
  StrandLayout(Context& context, const CsrOperand& a, DevicePtr order);

  StrandArrays arrays() const;
  /// With the padding.
  std::int64_t valueCount() const { return valueCount_; }
  void copyValues(Context& context, const CsrOperand& a, DevicePtr packed) const;

private:
  int count_ = 0, entriesPerWarp_;
  std::int64_t valueCount_ = 0;
  DeviceMemory slices_, strands_, rows_, words_;
};

}  // namespace spargo::cuda
