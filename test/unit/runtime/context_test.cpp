#include "runtime/core/context.h"

#include "runtime/core/plans.h"
#include "runtime/cpu/address.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

SPARGO_DEVICE_SUITE(Contexts);

TEST_P(Contexts, RefuseToPassTheMemoryLimitAndWorkAfterwards) {
  context().options().memoryLimit = 1000;
  const DeviceMemory held = context().allocate(600);
  EXPECT_THAT([&] { context().allocate(401); },
              failsWith("401 more bytes are needed, with 600 in use and a memory limit of 1000"));
  EXPECT_EQ(context().availableBytes(), 400U);
  EXPECT_TRUE(context().allocate(400).get());
  EXPECT_EQ(context().stats().peakDeviceBytes, 1000);
}

TEST_P(Contexts, ReportARequestBeyondTheDevice) {
  EXPECT_THAT([&] { context().allocate(std::size_t{1} << 50); }, failsWith("out of memory on"));
  EXPECT_TRUE(context().allocate(1).get());
}

TEST_P(Contexts, DropIdlePlansButNotHeldOnesWhenMemoryRunsOut) {
  context().options().memoryLimit = 1000;
  PlanStore store;
  Plans& plans = store.of(context());
  const auto held = plans.obtain<DeviceMemory>(0, [&] { return context().allocate(300); });
  plans.obtain<DeviceMemory>(1, [&] { return context().allocate(300); });

  EXPECT_TRUE(context().allocate(700).get());
  EXPECT_EQ(plans.find<DeviceMemory>(0), held);
  EXPECT_EQ(plans.find<DeviceMemory>(1), nullptr);
}

TEST_P(Contexts, ReleaseIdlePlansWhenAsked) {
  context().scratch().obtain<DeviceMemory>(0, [&] { return context().allocate(300); });
  context().releaseIdleMemory();
  EXPECT_EQ(context().stats().liveDeviceBytes, 0);
}

TEST_P(Contexts, MakeEachRemarkOnce) {
  for (const char* text : {"one", "two", "one"})
    context().remark(text);
  EXPECT_THAT(remarks, ::testing::ElementsAre("one", "two"));
}

TEST(CheckedDevice, ReportsAWritePastAnAllocation) {
  Context context(openDevice("checked"));
  {
    const DeviceMemory memory = context.allocate(8);
    cpu::address<char>(memory.get())[8] = 0;
  }
  EXPECT_THAT([&] { context.queue().synchronize(); }, failsWith("wrote outside its allocation"));
}

TEST(ChooseGpu, TakesTheCurrentCardAndWithAutoPassesOverOldOnes) {
  const GpuSurvey gpus({{"Tesla V100", 70}, {"A100", 80}, {"H100", 90}});
  EXPECT_EQ(chooseGpu("cuda", gpus, 2), 2);
  EXPECT_EQ(chooseGpu("auto", gpus, 2), 2);
  EXPECT_EQ(chooseGpu("cuda:1", gpus, 2), 1);
  EXPECT_EQ(chooseGpu("auto", gpus, 0), 1);
  for (const char* name : {"cuda", "cuda:0"})
    EXPECT_THAT([&] { chooseGpu(name, gpus, 0); }, failsWith("Tesla V100 is older than sm_80"));
  EXPECT_THAT([&] { chooseGpu("cuda:3", gpus, 0); }, failsWith("the last one is cuda:2"));
}

TEST(ChooseGpu, LeavesAutoToTheCpuIfAllCardsAreOld) {
  const GpuSurvey gpus({{"Tesla T4", 75}});
  EXPECT_EQ(chooseGpu("auto", gpus, 0), -1);
  EXPECT_THAT(gpus.whyNone, ::testing::HasSubstr("Tesla T4 is older than sm_80"));
}

TEST(OpenDevice, NamesTheChoicesAndTheMissingGpu) {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x"})
    EXPECT_THAT([&] { openDevice(name); }, failsWith("choose auto, cpu, cuda, cuda:N or checked"));
  EXPECT_THAT([] { openDevice("cuda:999"); },
              failsWith(surveyGpus().cards.empty() ? "no CUDA device" : "no device cuda:999"));
}

}  // namespace
}  // namespace spargo::testing
