// Dense operands as SpMM and SDDMM read them, and the copy that lets tuned kernels do so.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

/// Tuned kernels load this many bytes a lane.
inline constexpr int kVectorBytes = 16;
/// A team of lanes then loads a slab of this many bytes.
inline constexpr int kSlabBytes = 128;
/// They count the bytes of a dense row in 32 bits.
inline constexpr std::int64_t kWidestVectorized = 1 << 28;

struct DenseView {
  explicit DenseView(const DenseOperand& matrix);

  /// Whether each row is a whole number of aligned vectors, padding included.
  bool isVectorized(std::size_t vectorBytes = kVectorBytes) const;
  std::size_t bytes() const {
    return std::max(rows * rowStride, columns * columnStride) * sizeOf(type);
  }

  DevicePtr values;
  ElementType type;
  std::int64_t rows, columns, rowStride, columnStride;
};

/// A matrix in a form that isVectorized: itself if it has one, and otherwise a copy.
class Vectorized {
public:
  enum class Contents {
    Undefined,   ///< For an output that is not read.
    ZeroPadded,  ///< Copied, and the padding is zero.
  };

  /// Vectors of one element give plain rows, without padding.
  Vectorized(Context& context, const DenseView& matrix, Contents contents,
             std::size_t vectorBytes = kVectorBytes);

  const DenseView& view() const { return view_; }
  void copyBack(Context& context) const;

private:
  DenseView original_, view_;
  DeviceMemory copy_;
};

}  // namespace spargo::cuda
