// What dense and sparse handles stand for: the caller's arrays, seen as tensors.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "runtime/ops/products/products.h"

namespace spargo::mgpu {

ElementType valueType(std::int32_t code);
std::int32_t indexBytes(std::int32_t code);
Factor factorOf(const Tensor& tensor, std::int32_t mode);

/// Fails if sums in this compute type would be more precise than the runtime's for `out`.
void requireComputeType(std::int32_t code, ElementType out);

/// Row-major. It owns nothing, so it can live in storage that the caller never releases.
struct DenseHandle {
  Tensor tensor(Context& context) const;

  std::size_t rank;
  std::array<std::int64_t, 2> sizes;
  ElementType type;
  void* values;
};

enum class SparseLayout { Compressed, Coo, InterleavedCoo };

struct SparseArrays {
  SparseLayout layout;
  Shape shape;
  Format format;
  ElementType type;
  std::int64_t entries;  ///< For BSR, blocks.
  void* outer;           ///< Positions, or COO's rows, or its pairs.
  void* inner;
  void* values;
};

/// Any code may write the caller's arrays between two uses. So the values are read anew, and the
/// checked pattern, with its plans, is kept while the indices have the same hash. Thread-safe.
class SparseHandle {
public:
  explicit SparseHandle(SparseArrays arrays) : arrays_(std::move(arrays)) {}

  SparseArrays arrays() const;
  void setArrays(SparseArrays arrays);

  /// Its values are in the order of the caller's array.
  Tensor tensor(Context& context);

private:
  mutable std::mutex mutex_;
  SparseArrays arrays_;
  PatternRef pattern_;
  std::vector<std::uint64_t> hashes_;  ///< Empty until the second use.
};

}  // namespace spargo::mgpu
