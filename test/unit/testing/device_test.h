// The fixture of every test that runs on a device.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "support/error.h"

namespace spargo::testing {

/// Gives a test a context on its own stream. Afterwards it waits for the device, so that a late
/// fault fails the right test, and fails a test that leaked.
class DeviceTest : public ::testing::TestWithParam<std::string> {
protected:
  void SetUp() override;
  void TearDown() override;

  Context& context() { return *context_; }
  bool onGpu() const { return GetParam() == "cuda"; }

  /// What the context has remarked so far.
  std::vector<std::string> remarks;

private:
  std::optional<Context> context_;
};

template <typename T>
Tensor denseTensor(Shape shape, const std::vector<T>& values) {
  return {kTypeOf<T>, std::move(shape),
          Buffer::copyOfHost(values.data(), values.size() * sizeof(T))};
}

template <typename T>
std::vector<T> valuesOf(const Tensor& tensor) {
  const auto values = tensor.values()->read<T>();
  return {values.begin(), values.end()};
}

/// Matches a callable that throws an Error with this text in its message.
inline auto failsWith(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

}  // namespace spargo::testing

/// Declares a suite whose TEST_P tests run as Devices/<Suite>.<test>/cpu, /checked and /cuda.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPARGO_DEVICE_SUITE(Suite)                                                      \
  using Suite = ::spargo::testing::DeviceTest;                                          \
  INSTANTIATE_TEST_SUITE_P(Devices, Suite, ::testing::Values("cpu", "checked", "cuda"), \
                           [](const auto& device) { return device.param; })
// NOLINTEND(bugprone-macro-parentheses)
