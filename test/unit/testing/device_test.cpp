#include "testing/device_test.h"

namespace spargo::testing {

void DeviceTest::SetUp() {
  if (onGpu() && surveyGpus().count == 0)
    GTEST_SKIP() << "no CUDA device: " << surveyGpus().whyNone;
  Options options;
  options.onRemark = [this](const std::string& text) { remarks.push_back(text); };
  context_.emplace(openDevice(GetParam()), options);
}

void DeviceTest::TearDown() {
  if (!context_)
    return;
  const std::shared_ptr<Stream> stream = context_->stream();
  context_.reset();
  stream->queue->synchronize();
  EXPECT_EQ(stream->stats.liveDeviceBytes, 0) << "device memory leaked";
}

}  // namespace spargo::testing
