#pragma once

#include <cstdint>

#include "runtime/core/device.h"

namespace spargo::cpu {

/// The host as a device. `checked` derives from it for its kernels.
class CpuDevice : public Device {
public:
  CpuDevice();

  DeviceKind kind() const override { return DeviceKind::Cpu; }
  std::string name() const override { return "cpu"; }
  std::string description() const override;
  std::size_t availableBytes() override;
  bool owns(const void* /*pointer*/) override { return false; }

  std::unique_ptr<Queue> createQueue() override;
  std::unique_ptr<HostMapping> mapHost(void* memory, std::size_t bytes) override;
};

Device& device();

}  // namespace spargo::cpu
