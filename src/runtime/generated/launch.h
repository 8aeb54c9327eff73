// Runs the kernels that the compiler generates. spargo/abi_kernels.h explains the terms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/ops/structure/entry_view.h"
#include "spargo/abi_kernels.h"

namespace spargo::generated {

struct Launch;

/// The family of kernels through which a device runs what the compiler has generated.
class Scheduler {
public:
  virtual ~Scheduler() = default;

  /// Whether the program was compiled for this kind of device.
  virtual bool canRun(const SpargoKernelCode& code) const = 0;
  /// The word through which a kernel reaches this address.
  virtual std::int64_t wordOf(DevicePtr address) const = 0;
  /// Splits the work, and starts it.
  virtual void run(const Launch& launch) const = 0;
};

/// A kernel whose inputs and results are in its words, and whose work is yet to be split.
struct Launch {
  Context& context;
  const Scheduler& scheduler;
  const SpargoKernel& kernel;
  const SpargoKernelCode& code;
  std::int64_t* words;
  PatternRef driverPattern;
  std::optional<EntryView> driver;

  std::int64_t points() const { return words[kSpargoPointsWord]; }
  std::int64_t items() const { return words[kSpargoItemsWord]; }
  std::int64_t wordOf(DevicePtr address) const { return scheduler.wordOf(address); }
  /// Cuts the dense items into about this many pieces, and returns how many there are.
  std::int64_t cutItems(std::int64_t pieces) const;
  /// Makes room for this many partial results of each accumulator.
  DeviceMemory allocatePartials(std::int64_t count) const;
};

/// An input that a result may reuse is overwritten if it is the last Tensor over its buffer.
std::vector<Tensor> launchKernel(Context& context, const SpargoKernel& kernel,
                                 const SpargoKernelCode& code, std::vector<Tensor> inputs,
                                 std::int64_t* words);

}  // namespace spargo::generated
