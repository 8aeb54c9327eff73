#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace spargo {

/// How MLIR passes a memref<*xT> by pointer.
struct UnrankedMemref {
  std::int64_t rank;
  const void* descriptor;
};

/// Reads MLIR's memref descriptor: two pointers and an offset, then `rank` sizes and `rank`
/// strides.
struct Memref {
  Memref(std::int64_t rank, const void* descriptor)
      : data(static_cast<std::byte* const*>(descriptor)[1]),
        offset(static_cast<const std::int64_t*>(descriptor)[2]),
        sizes(static_cast<const std::int64_t*>(descriptor) + 3, rank),
        strides(sizes.data() + rank, rank) {}
  explicit Memref(const UnrankedMemref& memref) : Memref(memref.rank, memref.descriptor) {}

  std::byte* data;
  std::int64_t offset;  ///< In elements, as the strides are.
  std::span<const std::int64_t> sizes, strides;
};

// X(suffix, element type, whether the elements are indices)
#define SPARGO_MEMREF_ELEMENTS(X) \
  X(I8, I8, false)                \
  X(I16, I16, false)              \
  X(I32, I32, false)              \
  X(I64, I64, false)              \
  X(Ind, I64, true)               \
  X(F16, F16, false)              \
  X(BF16, BF16, false)            \
  X(F32, F32, false)              \
  X(F64, F64, false)              \
  X(C32, C32, false)              \
  X(C64, C64, false)

}  // namespace spargo
