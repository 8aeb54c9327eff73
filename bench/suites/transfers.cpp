// The transfer modes over sizes, and over one use against many (docs/transfers.md).
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "bench/suites.h"
#include "bench/timing.h"
#include "runtime/ops/structure/convert.h"

namespace spargo::bench {
namespace {

using enum TransferMode;

constexpr int kSamples = 5;

using Item = std::int32_t;

/// From pageable memory through `uses` kernels that each read all of it, until it is released.
Side timeUpload(Context& context, std::vector<Item>& data, int uses) {
  Tensor lowBytes(ElementType::I8, Shape{0});
  const auto work = [&] {
    const Tensor input(kTypeOf<Item>, Shape{std::ssize(data)},
                       Buffer::overHost(data.data(), data.size() * sizeof(Item), nullptr));
    for (int use = 0; use < uses; ++use)
      lowBytes = castValues(context, input, ElementType::I8);
    context.queue().synchronize();
  };
  Side side{.time = medianMicroseconds(context, work, kSamples)};
  const bool same = std::ranges::equal(lowBytes.values()->read<std::int8_t>(), data, {}, {},
                                       numericCast<std::int8_t, Item>);
  side.error = same ? 0 : 1;
  return side;
}

/// Into new host memory, as a result comes down.
Side timeDownload(Context& context, const std::vector<Item>& data) {
  const std::size_t bytes = data.size() * sizeof(Item);
  const BufferRef source = Buffer::copyOfHost(data.data(), bytes);
  const DevicePtr onDevice = source->device(context, Access::Read);
  std::vector<double> times(kSamples);
  bool same = true;
  for (double& time : times) {
    const BufferRef result = Buffer::create(bytes);
    context.queue().copy(result->device(context, Access::Overwrite), onDevice, bytes);
    time = onceMicroseconds(context, [&] { result->host(Access::Read); });
    same = same && std::memcmp(result->host(Access::Read), data.data(), bytes) == 0;
  }
  std::ranges::sort(times);
  return {.time = times[kSamples / 2], .error = same ? 0.0 : 1.0};
}

}  // namespace

void runTransfers(Session& session) {
  if (!session.wantsStandardCases())
    return;
  if (!session.onGpu())
    return session.context().remark("transfers are timed on a GPU alone");
  for (const std::size_t kibibytes : {64, 1 << 10, 4 << 10, 16 << 10, 256 << 10}) {
    std::vector<Item> data((kibibytes << 10) / sizeof(Item));
    std::iota(data.begin(), data.end(), 1);
    for (const int uses : {1, 20, 0}) {
      for (const TransferMode mode : {Auto, RegularDma, PinnedDma, ZeroCopy}) {
        // Results always live in device memory.
        if (uses == 0 && mode == ZeroCopy)
          continue;
        Context context(session.context().device(), {.transfer = mode});
        Result result{
            .product = "transfer",
            .variant = uses == 0 ? "down" : concat("up, used ", uses, "x"),
            .matrix = concat(kibibytes, " KiB"),
            .entries = std::ssize(data),
            .leastBytes = 1024.0 * kibibytes * std::max(uses, 1),
            .spargo = uses == 0 ? timeDownload(context, data) : timeUpload(context, data, uses)};
        result.spargo.kernel = mode == Auto ? "default" : wordFor(mode);
        session.add(std::move(result));
      }
    }
  }
}

}  // namespace spargo::bench
