#include "runtime/core/buffer.h"

#include <cstring>
#include <numeric>
#include <thread>

#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

SPARGO_DEVICE_SUITE(Buffers);

BufferRef counting(int count) {
  std::vector<int> items(count);
  std::iota(items.begin(), items.end(), 1);
  return Buffer::fromVector(std::move(items));
}

std::vector<int> copyThroughDevice(Context& context, Buffer& from) {
  const BufferRef to = Buffer::create(from.bytes());
  context.queue().copy(to->device(context, Access::Overwrite), from.device(context, Access::Read),
                       from.bytes());
  const auto items = to->read<int>();
  return {items.begin(), items.end()};
}

TEST_P(Buffers, CrossOnlyWhenTheOtherSideIsStale) {
  const int crossings = context().device().sharesHostMemory() ? 0 : 1;
  const BufferRef buffer = counting(3);
  buffer->device(context(), Access::Read);
  buffer->device(context(), Access::Read);
  EXPECT_THAT(buffer->read<int>(), ElementsAre(1, 2, 3));
  EXPECT_EQ(context().stats().uploads, crossings);
  EXPECT_EQ(context().stats().downloads, 0);

  context().queue().setBytes(buffer->device(context(), Access::Update), 0, sizeof(int));
  EXPECT_THAT(buffer->read<int>(), ElementsAre(0, 2, 3));
  EXPECT_THAT(buffer->read<int>(), ElementsAre(0, 2, 3));
  EXPECT_EQ(context().stats().uploads, crossings);
  EXPECT_EQ(context().stats().downloadBytes, 12 * crossings);
}

TEST_P(Buffers, AreNotFetchedToBeOverwritten) {
  const BufferRef buffer = counting(3);
  context().queue().setBytes(buffer->device(context(), Access::Overwrite), 0, buffer->bytes());
  EXPECT_EQ(context().stats().uploads, 0);
  EXPECT_THAT(buffer->read<int>(), Each(0));
}

TEST_P(Buffers, CarryALargeArrayBothWaysUnderEachTransferMode) {
  std::vector<std::int64_t> items(2'345'678);
  std::iota(items.begin(), items.end(), 0);
  const std::size_t bytes = items.size() * sizeof(items[0]);
  for (const auto mode : {TransferMode::Auto, TransferMode::RegularDma, TransferMode::PinnedDma,
                          TransferMode::ZeroCopy}) {
    context().options().transfer = mode;
    const BufferRef source = Buffer::overHost(items.data(), bytes, nullptr);
    const BufferRef result = Buffer::create(bytes);
    context().queue().copy(result->device(context(), Access::Overwrite),
                           source->device(context(), Access::Read), bytes);
    EXPECT_EQ(std::memcmp(result->host(Access::Read), items.data(), bytes), 0);
  }
}

TEST_P(Buffers, ShowTheDeviceAHostWriteUnderEachTransferMode) {
  for (const auto mode : {TransferMode::Auto, TransferMode::RegularDma, TransferMode::PinnedDma,
                          TransferMode::ZeroCopy}) {
    context().options().transfer = mode;
    for (const int count : {3, 3 << 20}) {
      const BufferRef buffer = counting(count);
      EXPECT_EQ(copyThroughDevice(context(), *buffer).back(), count);
      const std::uint64_t before = buffer->version();
      buffer->write<int>(Access::Update).back() = -7;
      EXPECT_NE(buffer->version(), before);
      EXPECT_EQ(copyThroughDevice(context(), *buffer).back(), -7);
    }
  }
}

TEST_P(Buffers, AreNotUploadedUnderZeroCopy) {
  context().options().transfer = TransferMode::ZeroCopy;
  EXPECT_EQ(copyThroughDevice(context(), *counting(5000)).back(), 5000);
  EXPECT_EQ(context().stats().uploads, 0);
}

TEST_P(Buffers, AreReadByManyStreamsAtOnce) {
  const BufferRef buffer = counting(1 << 16);
  std::vector<int> lastItems(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(lastItems.size());
    for (int& last : lastItems)
      threads.emplace_back([&] {
        Context own(context().device());
        last = copyThroughDevice(own, *buffer).back();
      });
  }
  EXPECT_THAT(lastItems, Each(1 << 16));
}

TEST_P(Buffers, MoveToAnotherDevice) {
  const BufferRef buffer = counting(2);
  context().queue().setBytes(buffer->device(context(), Access::Update), 0, sizeof(int));
  Context other(openDevice("checked"));
  EXPECT_THAT(copyThroughDevice(other, *buffer), ElementsAre(0, 2));
}

TEST_P(Buffers, AreCopiedOnWriteOnlyWhenShared) {
  Tensor first = denseTensor<int>({2}, {1, 2});
  first.values()->device(context(), Access::Read);
  Tensor second = first;
  second.ownValues(context(), Access::Update).write<int>(Access::Update)[0] = 9;
  EXPECT_THAT(valuesOf<int>(first), ElementsAre(1, 2));
  EXPECT_THAT(valuesOf<int>(second), ElementsAre(9, 2));

  const Buffer* before = first.values().get();
  EXPECT_EQ(&first.ownValues(context(), Access::Update), before);
}

}  // namespace
}  // namespace spargo::testing
