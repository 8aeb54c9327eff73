#include "runtime/generated/launch.h"

#include <algorithm>
#include <array>
#include <utility>

namespace spargo::generated {
namespace {

/// Fills in the words of a launch's tensors, and keeps what they point to.
class Binder {
public:
  explicit Binder(Launch& launch) : launch_(launch), next_(launch.words + kSpargoHeaderWords) {}

  /// With `inPlace`, the kernel also writes it.
  void bindDense(const Tensor& tensor, bool inPlace) {
    put(*tensor.values(), inPlace ? Access::Update : Access::Read);
    next_ = std::ranges::copy(tensor.shape(), next_).out;
  }

  void bindSparse(const Tensor& tensor, const SpargoKernelInput& input, bool isDriver) {
    Context& context = launch_.context;
    const bool sameEntries = input.followsDriver && tensor.pattern() == launch_.driverPattern;
    const std::int32_t major = tensor.format().levels.front().dimension;
    const EntryView view = sameEntries
                               ? *launch_.driver
                               : EntryView::sortedBy(context, tensor.pattern(), std::array{major});
    const bool searched = !sameEntries;
    keep(input.readsValues ? view.values(context, tensor, tensor.type()) : nullptr);
    *next_++ = view.wideIndices();
    *next_++ = view.entries();
    keep(searched || (isDriver && launch_.kernel.driverGivesItems) ? view.positions() : nullptr);
    for (std::int32_t dimension = 0; std::cmp_less(dimension, tensor.rank()); ++dimension) {
      const bool read = searched ? dimension != major || !view.isGrouped()
                                 : isDriver && (input.coordinateMask >> dimension & 1) != 0;
      keep(read ? view.coordinates(context, dimension) : nullptr);
    }
  }

  void put(Buffer& buffer, Access access) {
    *next_++ = launch_.wordOf(buffer.device(launch_.context, access));
  }

private:
  void keep(BufferRef buffer) {
    if (buffer)
      put(*kept_.emplace_back(std::move(buffer)), Access::Read);
    else
      *next_++ = 0;
  }

  Launch& launch_;
  std::int64_t* next_;
  std::vector<BufferRef> kept_;
};

Shape shapeOf(const SpargoKernelResult& result, const Launch& launch) {
  if (result.rank < 0)
    return {launch.driver->entries()};
  Shape shape(result.rank);
  for (std::int32_t dimension = 0; dimension < result.rank; ++dimension)
    shape[dimension] = launch.words[result.sizeWord[dimension]];
  return shape;
}

}  // namespace

std::int64_t Launch::cutItems(std::int64_t pieces) const {
  const std::int64_t length =
      ceilDiv(items(), kernel.serial ? 1 : std::max<std::int64_t>(pieces, 1));
  words[kSpargoPieceItemsWord] = length;
  return words[kSpargoPieceCountWord] = length == 0 ? 1 : ceilDiv(items(), length);
}

DeviceMemory Launch::allocatePartials(std::int64_t count) const {
  DeviceMemory partials = context.allocate(count * kernel.accumulators * kSpargoPartialBytes);
  words[kSpargoPartialsWord] = wordOf(partials.get());
  return partials;
}

std::vector<Tensor> launchKernel(Context& context, const SpargoKernel& kernel,
                                 const SpargoKernelCode& code, std::vector<Tensor> inputs,
                                 std::int64_t* words) {
  Launch launch{context, context.device().kernels<Scheduler>(), kernel, code, words};
  std::fill(words + kSpargoTasksWord, words + kSpargoHeaderWords, 0);
  if (kernel.driver >= 0) {
    launch.driverPattern = inputs[kernel.driver].pattern();
    launch.driver.emplace(context, launch.driverPattern,
                          std::span(kernel.groupDimensions, kernel.groupCount));
    if (!kernel.driverGivesItems &&
        __builtin_mul_overflow(launch.points(), launch.driver->entries(),
                               &words[kSpargoPointsWord]))
      words[kSpargoPointsWord] = -1;
  }
  require(launch.points() >= 0 && launch.items() >= 0, "the op's dense loops have over 2^",
          int{kSpargoIterationBits}, " iterations");

  std::vector<Tensor> results;
  results.reserve(kernel.resultCount);
  std::array<bool, kSpargoMaxKernelTensors> overwritten{};
  for (const SpargoKernelResult& result : std::span(kernel.results, kernel.resultCount)) {
    const std::int32_t input = result.reusedInput;
    const bool inPlace = input >= 0 && inputs[input].values().use_count() == 1;
    results.emplace_back(static_cast<ElementType>(result.element), shapeOf(result, launch),
                         inPlace ? inputs[input].values() : nullptr);
    if (inPlace)
      overwritten[input] = true;
  }

  Binder binder(launch);
  for (std::int32_t input = 0; input < kernel.inputCount; ++input) {
    if (inputs[input].isSparse())
      binder.bindSparse(inputs[input], kernel.inputs[input], input == kernel.driver);
    else
      binder.bindDense(inputs[input], overwritten[input]);
  }
  for (const Tensor& result : results)
    binder.put(*result.values(), Access::Overwrite);

  if (std::ranges::any_of(results, [](const Tensor& result) { return result.valueCount() > 0; })) {
    if (!launch.scheduler.canRun(code))
      fail(ErrorKind::Unsupported, "the program was not compiled for ", context.device().name());
    launch.scheduler.run(launch);
  }
  if (kernel.results[0].rank < 0)
    for (Tensor& result : results)
      result = launch.driver->restore(context, result.type(), result.values());
  return results;
}

}  // namespace spargo::generated
