// What dense and sparse handles stand for: the caller's arrays, seen as tensors.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>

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

/// Keeps the checked pattern, and with it the plans, for as long as the arrays are known to be
/// unchanged. Safe across threads.
class SparseHandle {
public:
  explicit SparseHandle(SparseArrays arrays) : arrays_(std::move(arrays)) {}

  SparseArrays arrays() const;
  void setArrays(SparseArrays arrays);

  /// Its values are in the order of the caller's array.
  Tensor tensor(Context& context);

private:
  using Version = std::optional<std::uint64_t>;

  mutable std::mutex mutex_;
  SparseArrays arrays_;
  std::optional<Tensor> tensor_;
  Version patternVersion_, valuesVersion_;
};

}  // namespace spargo::mgpu
