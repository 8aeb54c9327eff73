#include "testing/fault_sweep.h"

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "runtime/core/faults.h"
#include "support/error.h"
#include "testing/heap.h"

namespace spargo::testing {
namespace {

using Work = std::function<Tensors(Context&, const Tensors&)>;
using Arrays = std::vector<std::string>;

struct Fault {
  std::int64_t step;
  bool lasts;
  /// Not on a GPU, where the vendor's libraries may call it too.
  bool includesOperatorNew;
};

class FaultInjector : public faults::Injector {
public:
  FaultInjector(const Fault& fault, std::string_view& struck) : fault_(fault), struck_(struck) {}

  bool fails(std::string_view step) noexcept override {
    if (step == kOperatorNew && !fault_.includesOperatorNew)
      return false;
    const std::int64_t number = steps_++;
    if (number == fault_.step)
      struck_ = step;
    return number == fault_.step || (fault_.lasts && number > fault_.step);
  }

private:
  Fault fault_;
  std::string_view& struck_;
  std::int64_t steps_ = 0;
};

void forEachArray(const Tensors& tensors, const std::function<void(Buffer&)>& visit) {
  for (const Tensor& tensor : tensors) {
    visit(*tensor.values());
    if (!tensor.isSparse())
      continue;
    for (const LevelStorage& level : tensor.pattern()->levels())
      for (Buffer* array : {level.positions.get(), level.coordinates.get()})
        if (array)
          visit(*array);
  }
}

Arrays arraysOf(const Tensors& tensors) {
  Arrays arrays;
  forEachArray(tensors, [&](Buffer& array) {
    const auto bytes = array.read<char>();
    arrays.emplace_back(bytes.data(), bytes.size());
  });
  return arrays;
}

class Sweep {
public:
  Sweep(Device& device, Options options, const Tensors& inputs, const Work& work)
      : device_(device), options_(std::move(options)), inputs_(inputs), work_(work) {
    options_.onRemark = [](const std::string&) {};
    Context context(device_, options_);
    inputArrays_ = arraysOf(inputs);
    expected_ = arraysOf(work(context, freshInputs()));
  }

  /// Returns whether the work reached the faulty step.
  bool tryOut(const Fault& fault) {
    const std::int64_t blocksBefore = liveHeapBlocks();
    struck_ = {};
    std::shared_ptr<Stream> stream;
    {
      Context context(device_, options_);
      stream = context.stream();
      const Tensors inputs = freshInputs();
      if (const std::optional<Tensors> results = runWith(fault, context, inputs))
        EXPECT_TRUE(arraysOf(*results) == expected_) << "a wrong result" << after(fault);
      EXPECT_TRUE(arraysOf(inputs) == inputArrays_) << "changed inputs" << after(fault);
      EXPECT_TRUE(arraysOf(work_(context, inputs)) == expected_)
          << "a wrong result from the next call" << after(fault);
    }
    stream->queue->synchronize();
    EXPECT_EQ(stream->stats.liveDeviceBytes + stream->stats.abandonedBytes, 0) << after(fault);
    stream.reset();
    if (fault.includesOperatorNew && !::testing::Test::HasFailure())
      EXPECT_EQ(liveHeapBlocks(), blocksBefore) << after(fault);
    return !struck_.empty();
  }

  std::int64_t errors = 0;

private:
  Tensors freshInputs() const {
    Tensors copies;
    std::ranges::transform(inputs_, std::back_inserter(copies), freshCopy);
    return copies;
  }

  std::string after(const Fault& fault) const {
    return concat(" after a failure of ", struck_, ", step ", fault.step,
                  fault.lasts ? ", and of all later steps" : "");
  }

  std::optional<Tensors> runWith(const Fault& fault, Context& context, const Tensors& inputs) {
    try {
      const FaultInjector injector(fault, struck_);
      Tensors results = work_(context, inputs);
      forEachArray(results, [](Buffer& array) { array.host(Access::Read); });
      return results;
    } catch (const Error& error) {
      // Without heap memory, the text may be cut short.
      if (struck_ != kOperatorNew && !(fault.lasts && fault.includesOperatorNew))
        EXPECT_THAT(error.what(), ::testing::ContainsRegex("injected fault|out of (host )?memory"))
            << after(fault);
      EXPECT_THAT(error.kind(), ::testing::AnyOf(ErrorKind::OutOfMemory, ErrorKind::Device))
          << error.what() << after(fault);
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(fault.includesOperatorNew) << after(fault);
    }
    ++errors;
    return std::nullopt;
  }

  Device& device_;
  Options options_;
  const Tensors& inputs_;
  const Work& work_;
  Arrays inputArrays_, expected_;
  std::string_view struck_;
};

}  // namespace

Tensor freshCopy(const Tensor& tensor) {
  const auto copyOf = [](const BufferRef& buffer) {
    return buffer ? Buffer::copyOfHost(buffer->host(Access::Read), buffer->bytes()) : nullptr;
  };
  if (!tensor.isSparse())
    return {tensor.type(), tensor.shape(), copyOf(tensor.values())};
  std::vector<LevelStorage> levels;
  for (const LevelStorage& level : tensor.pattern()->levels())
    levels.push_back({copyOf(level.positions), copyOf(level.coordinates)});
  return {tensor.type(),
          std::make_shared<Pattern>(tensor.shape(), tensor.format(), levels, tensor.valueCount()),
          copyOf(tensor.values())};
}

void sweepFaults(Device& device, const Options& options, const Tensors& inputs, const Work& work) {
  Sweep sweep(device, options, inputs, work);
  for (const bool lasts : {false, true}) {
    Fault fault{0, lasts, device.kind() != DeviceKind::Cuda};
    while (sweep.tryOut(fault) && !::testing::Test::HasFailure())
      ++fault.step;
  }
  EXPECT_GT(sweep.errors, 0);
}

}  // namespace spargo::testing
