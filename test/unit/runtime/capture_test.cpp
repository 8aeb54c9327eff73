// What a captured graph keeps, on a stand-in that records copies and fills as a CUDA stream would.
#include "runtime/core/capture.h"

#include <functional>

#include "runtime/ops/products/products.h"
#include "testing/device_test.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

struct Graph {
  void replay() const {
    for (const auto& node : nodes)
      node();
  }
  void destroy() { Capture::retire(std::move(capture)); }

  std::shared_ptr<Capture> capture = std::make_shared<Capture>();
  std::vector<std::function<void()>> nodes;
};

class RecordingQueue : public Queue {
public:
  DevicePtr allocate(std::size_t bytes) override { return real_->allocate(bytes); }
  void free(DevicePtr memory, std::size_t bytes) noexcept override { real_->free(memory, bytes); }
  std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                TransferMode mode) override {
    EXPECT_FALSE(Capture::recording(*this));
    return real_->upload(to, from, bytes, mode);
  }
  void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) override {
    EXPECT_FALSE(Capture::recording(*this));
    real_->download(to, from, bytes, mode);
  }
  void copy(DevicePtr to, DevicePtr from, std::size_t bytes) override {
    run([=, this] { real_->copy(to, from, bytes); });
  }
  void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) override {
    run([=, this] { real_->setBytes(to, value, bytes); });
  }
  std::unique_ptr<Event> record() override { return real_->record(); }
  void wait(Event&) override {}
  void synchronize() override {}
  std::shared_ptr<Capture> enter() override { return graph ? graph->capture : nullptr; }

  Graph* graph = nullptr;

private:
  void run(const std::function<void()>& work) const {
    if (Capture::recording(*this))
      graph->nodes.push_back(work);
    else
      work();
  }

  std::unique_ptr<Queue> real_ = openDevice("checked").createQueue();
};

class Captures : public ::testing::Test {
protected:
  Graph capture(const std::function<void()>& call) {
    Graph graph;
    auto& queue = static_cast<RecordingQueue&>(context.queue());
    queue.graph = &graph;
    Visit visit;
    visit.enter(context);
    call();
    queue.graph = nullptr;
    return graph;
  }

  void TearDown() override {
    Capture::releaseRetired();
    context.releaseIdleMemory();
    EXPECT_EQ(liveBytes(), 0);
  }

  std::int64_t liveBytes() const { return context.stats().liveDeviceBytes; }
  static BufferRef bytes(std::vector<std::uint8_t> items) {
    return Buffer::fromVector(std::move(items));
  }
  static std::vector<std::uint8_t> contents(Buffer& buffer) {
    const auto items = buffer.read<std::uint8_t>();
    return {items.begin(), items.end()};
  }
  void copy(Buffer& to, Buffer& from) {
    context.queue().copy(to.device(context, Access::Overwrite), from.device(context, Access::Read),
                         from.bytes());
  }

  Context context{openDevice("checked"), std::make_unique<RecordingQueue>(), {}};
};

TEST_F(Captures, KeepOperandsAndTemporariesUntilTheGraphIsDestroyed) {
  BufferRef operand = bytes({1, 2, 3}), result = Buffer::create(3);
  Graph graph = capture([&] {
    const BufferRef temporary = Buffer::create(3);
    copy(*temporary, *operand);
    copy(*result, *temporary);
  });
  operand.reset();
  context.releaseIdleMemory();
  graph.replay();
  EXPECT_THAT(contents(*result), ElementsAre(1, 2, 3));

  graph.destroy();
  Capture::releaseRetired();
  EXPECT_EQ(liveBytes(), 3);
}

TEST_F(Captures, ReuseTheirOwnTemporariesButNothingThatWasFilledBefore) {
  DeviceMemory earlier = context.allocate(100);
  const DevicePtr filledBefore = earlier.get();
  const Graph graph = capture([&] {
    earlier = {};
    for (int trip = 0; trip < 10; ++trip)
      EXPECT_NE(context.allocate(100).get(), filledBefore);
  });
  EXPECT_EQ(liveBytes(), 200);
}

TEST_F(Captures, ShowEachReplayToTheHostAndToPlans) {
  const DeviceMemory callers = context.allocate(2);
  const BufferRef result = Buffer::create(2);
  const Graph graph =
      capture([&] { copy(*result, *Buffer::overDevice(context, callers.get(), 2, nullptr)); });
  for (const std::uint8_t value : {7, 9}) {
    const std::uint64_t before = result->version();
    context.queue().setBytes(callers.get(), value, 2);
    graph.replay();
    EXPECT_THAT(contents(*result), Each(value));
    EXPECT_NE(result->version(), before);
  }
}

TEST_F(Captures, StartEachReplayOfAnUpdateFromTheSameContents) {
  const BufferRef shifted = bytes({1, 2, 3});
  const Graph graph = capture([&] {
    const DevicePtr values = shifted->device(context, Access::Update);
    context.queue().copy(values, values.offsetBy(1), 2);
  });
  graph.replay();
  graph.replay();
  EXPECT_THAT(contents(*shifted), ElementsAre(2, 3, 3));
}

TEST_F(Captures, TakeThePlansThatTheyUseAndShareThemWithNobody) {
  const Pattern pattern({1}, Format::dense(), {}, 1);
  const BufferRef values = bytes({1}), otherValues = bytes({2});
  const auto planFor = [&](const BufferRef& operand, std::int64_t variant = 0) {
    return pattern.plans(context, operand.get()).obtain<int>(variant, [] { return 0; });
  };
  const auto warm = planFor(values), unused = planFor(values, 1);
  const Graph first = capture([&] {
    EXPECT_EQ(planFor(values), warm);
    EXPECT_EQ(planFor(values), warm);
    EXPECT_NE(planFor(otherValues), warm);
  });
  const Graph second = capture([&] { EXPECT_NE(planFor(values), warm); });
  EXPECT_NE(planFor(values), warm);
  EXPECT_EQ(planFor(values, 1), unused);
}

TEST_F(Captures, MakePlansAtOnceAndFreeWhatThatTook) {
  const Graph graph = capture([&] {
    context.scratch().obtain<DeviceMemory>(0, [&] {
      const DeviceMemory temporary = context.allocate(1000);
      DeviceMemory plan = context.allocate(1);
      context.queue().setBytes(plan.get(), 5, 1);
      EXPECT_EQ(context.readBack<std::uint8_t>(plan.get()), 5);
      return plan;
    });
  });
  EXPECT_TRUE(graph.nodes.empty());
  context.releaseIdleMemory();
  EXPECT_EQ(liveBytes(), 1);
}

TEST_F(Captures, LeaveTheFormsOfAPatternReadyForOtherCalls) {
  using namespace reference;
  const Matrix a = randomSparse(9, 9, 1), x = randomDense(9, 1, 2);
  const Tensor byColumns = toTensor(a, ElementType::F32, Format::csc()),
               vector = toVector(x, ElementType::F32);
  capture([&] { spmv(context, {byColumns}, {vector}, vector, {.repeated = true}); }).destroy();
  EXPECT_TRUE(holds(spmv(context, {byColumns}, {vector}, vector, {.repeated = true}),
                    multiply(1, a, x, 1, x)));
}

TEST_F(Captures, RefuseToGiveTheHostWhatTheyCompute) {
  const BufferRef constant = bytes({4}), result = Buffer::create(1);
  constant->device(context, Access::Update);
  capture([&] {
    copy(*result, *constant);
    EXPECT_THAT(contents(*constant), ElementsAre(4));
    EXPECT_THAT([&] { contents(*result); }, failsWith("a CUDA graph cannot capture this call"));
  });
}

}  // namespace
}  // namespace spargo::testing
