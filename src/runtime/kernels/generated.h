// Device code that arrives at run time: from Spargo's compiler, or from a gpu.module.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"
#include "runtime/kernels/work_table.h"

namespace spargo {

class DeviceModule {
public:
  virtual ~DeviceModule() = default;
  /// A kernel for GeneratedKernels::launch, valid while the module lives.
  virtual void* kernel(const char* name) = 0;
};

struct LaunchShape {
  std::array<std::uint32_t, 3> grid = {1, 1, 1};
  std::array<std::uint32_t, 3> block = {1, 1, 1};
  std::uint32_t sharedBytes = 0;
};

/// Devices that cannot run device code fail with ErrorKind::Unsupported.
class GeneratedKernels {
public:
  virtual ~GeneratedKernels() = default;

  /// From a cubin, a fat binary, or PTX that ends in a null character.
  virtual std::unique_ptr<DeviceModule> load(const void* image) = 0;
  /// `parameters` has the address of each of the kernel's parameters.
  virtual void launch(Context& context, void* kernel, const LaunchShape& shape,
                      void** parameters) = 0;
  /// The same for a kernel that lives as long as the device, and whose parameters are 64-bit words.
  virtual void launchOnWords(Context& context, void* kernel, const LaunchShape& shape,
                             std::span<void*> words) {
    launch(context, kernel, shape, words.data());
  }
  /// Between these two a compiled program has the queue, which may then hold launches back to start
  /// several at once.
  virtual void beginProgram(Context& /*context*/) {}
  virtual void endProgram(Context& /*context*/) {}
  /// Needs the matrix's sizes, positions and plans, and at least one row. The table is kept in the
  /// plans under its patternId.
  virtual std::shared_ptr<const WorkTable> splitRows(Context& context,
                                                     const CsrOperand& matrix) = 0;
  /// How many threads the device runs at once.
  virtual std::int64_t residentThreads() = 0;
};

}  // namespace spargo
