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

}  // namespace spargo
