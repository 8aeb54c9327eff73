#pragma once

#include <algorithm>
#include <cstdint>

#include "support/numeric.h"
#include "support/parallel.h"

namespace spargo::cpu {

/// Fewer indices than this are not worth a thread.
inline constexpr std::int64_t kGrain = 1 << 14;

/// Splits [0, count) into the same pieces on every pass, for kernels that count before they write.
class Pieces {
public:
  explicit Pieces(std::int64_t count)
      : count_(count), pieces_(std::min<std::int64_t>(ceilDiv(count, kGrain), threadCount())) {}

  std::int64_t size() const { return pieces_; }
  void forEach(
      FunctionRef<void(std::int64_t piece, std::int64_t begin, std::int64_t end)> body) const {
    const std::int64_t length = ceilDiv(count_, pieces_);
    parallelTasks(pieces_, [&](std::int64_t piece, int) {
      body(piece, std::min(count_, piece * length), std::min(count_, (piece + 1) * length));
    });
  }

private:
  std::int64_t count_, pieces_;
};

}  // namespace spargo::cpu
