#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/spmv_loops.h"
#include "runtime/kernels/if_memory_allows.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

/// What is kept for a pattern and one element type.
class SpmvPlan {
public:
  /// Counts a use. Null unless the pattern has come back, and these values too.
  const Slices* slicesFor(Context& context, const CsrOperand& a) {
    // Slices cost some tens of products, and a copy of the values a few.
    constexpr int kUnplannedUses = 2;
    const bool valuesCameBack = std::exchange(seenVersion_, a.valuesVersion) == a.valuesVersion;
    if (uses_++ >= kUnplannedUses && valuesCameBack) {
      if (!std::exchange(wasPlanned_, true))
        plan(context, a);
      if (slices_ && std::exchange(packedVersion_, a.valuesVersion) != a.valuesVersion)
        slices_->copyValues(a);
    }
    return packedVersion_ == a.valuesVersion ? &*slices_ : nullptr;
  }

private:
  void plan(Context& context, const CsrOperand& a) {
    // The host may not say when memory is short, so a plan takes a small share of it at most.
    constexpr std::size_t kRoomPerItem = 100;
    if (context.availableBytes() / kRoomPerItem >= static_cast<std::size_t>(a.entries + a.rows))
      ifMemoryAllows([&] { slices_.emplace(context, a); });
  }

  std::int64_t uses_ = 0;
  bool wasPlanned_ = false;
  std::optional<Slices> slices_;
  std::optional<std::uint64_t> packedVersion_, seenVersion_;
};

template <typename T, typename Index>
SpmvRows<T, Index> rowsOf(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                          const ProductSpec& spec) {
  return {CsrArrays<T, Index>(a), address<const T>(x), address<SumOf<T>>(y),
          typedSpec<SumOf<T>>(context, spec)};
}

template <typename T>
bool trySlices(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
               const ProductSpec& spec) {
  // Below this a product takes hardly longer than its call.
  constexpr std::int64_t kLeastEntries = 8192;
  if (a.type != kTypeOf<T> || a.wideIndices || a.entries < kLeastEntries || spec.hasScales())
    return false;
  const auto plan = a.plans->obtain<SpmvPlan>(static_cast<int>(a.type), [] { return SpmvPlan(); });
  const SpmvSlices<T> kernel{rowsOf<T, std::int32_t>(context, a, x, y, spec),
                             plan->slicesFor(context, a)};
  if (kernel.slices == nullptr)
    return false;
  const VectorUnit unit = widestVectorUnit();
  forEachRowRange(
      a, 1, [&](std::int64_t begin, std::int64_t end) { runOn<true>(unit, kernel, begin, end); });
  ++context.stats().launches;
  return true;
}

/// Blocks of a fixed length make the bits the same with any number of threads.
template <typename Sum>
void takeDot(DevicePtr y, std::int64_t count, const ProductSpec& spec) {
  constexpr std::int64_t kBlock = 8192;
  const Sum *left = address<const Sum>(y), *right = address<const Sum>(spec.dotWith);
  std::vector<Sum> parts(ceilDiv(count, kBlock));
  parallelFor(std::ssize(parts), 2, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin * kBlock; first < end * kBlock; first += kBlock)
      parts[first / kBlock] = std::transform_reduce(
          left + first, left + std::min(count, first + kBlock), right + first, Sum{});
  });
  *address<Sum>(spec.dot) = std::accumulate(parts.begin(), parts.end(), Sum{});
}

}  // namespace

KernelName CpuProducts::spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                             const ProductSpec& spec) {
  KernelName kernel = "slices";
  if (!trySlices<double>(context, a, x, y, spec) && !trySlices<float>(context, a, x, y, spec))
    kernel = runOverRows(context, a, a.type, 1, [&]<typename T, typename Index>() {
      return rowsOf<T, Index>(context, a, x, y, spec);
    });
  if (spec.dot)
    (sumType(a.type) == ElementType::F64 ? takeDot<double> : takeDot<float>)(y, a.rows, spec);
  return kernel;
}

}  // namespace spargo::cpu
