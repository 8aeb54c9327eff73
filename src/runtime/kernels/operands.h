// Operands as kernels see them: addresses on the device, valid for the length of the call.
#pragma once

#include <cstdint>

#include "runtime/core/device.h"
#include "runtime/core/plans.h"
#include "support/element_type.h"

namespace spargo {

/// Columns ascend within a row and none repeats. Arrays are aligned to their element alone.
struct CsrOperand {
  std::int64_t rows = 0, columns = 0, entries = 0;
  /// Both index arrays are int64_t if set, else int32_t. Set only when a size needs it, or under
  /// Options::wideIndices.
  bool wideIndices = false;
  DevicePtr positions;    ///< rows + 1 of them.
  DevicePtr coordinates;  ///< `entries` of them.
  DevicePtr values;       ///< `entries` of them; null where only the pattern counts.
  ElementType type = ElementType::F32;
  /// Buffer::version of the values: a plan refreshes its repacked copy when this differs.
  std::uint64_t valuesVersion = 0;
  std::uint64_t patternId = 0;  ///< Pattern::id.
  Plans* plans = nullptr;
};

/// A matrix that is contiguous in row-major or in column-major order, aligned to its element alone.
struct DenseOperand {
  std::int64_t rows = 0, columns = 0;
  bool columnMajor = false;
  DevicePtr values;
  ElementType type = ElementType::F32;

  std::int64_t rowStride() const { return columnMajor ? 1 : columns; }
  std::int64_t columnStride() const { return columnMajor ? rows : 1; }
  DenseOperand transposed() const { return {columns, rows, !columnMajor, values, type}; }
};

/// Whether product kernels take inputs of this type. Their outputs have its sumType.
constexpr bool isKernelType(ElementType type) {
  return type != ElementType::I1 && type != ElementType::I16;
}

/// visitType for the types that isKernelType accepts.
template <typename Visitor>
void visitKernelType(ElementType type, Visitor&& visitor) {
  visitType(type, [&]<typename T>() {
    if constexpr (isKernelType(kTypeOf<T>))
      visitor.template operator()<T>();
    else
      fail(ErrorKind::Internal, "no product kernel takes ", type);
  });
}

/// Calls `visitor.template operator()<Index>()` with the matrix's index type.
template <typename Visitor>
decltype(auto) visitIndexType(const CsrOperand& matrix, Visitor&& visitor) {
  if (matrix.wideIndices)
    return visitor.template operator()<std::int64_t>();
  return visitor.template operator()<std::int32_t>();
}

}  // namespace spargo
