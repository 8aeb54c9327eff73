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

/// A kernel whose inputs and results are in its words, and whose work is yet to be split.
struct Launch {
  Context& context;
  const SpargoKernel& kernel;
  const SpargoKernelCode& code;
  std::int64_t* words;
  PatternRef driverPattern;
  std::optional<EntryView> driver;

  std::int64_t points() const { return words[kSpargoPointsWord]; }
  std::int64_t items() const { return words[kSpargoItemsWord]; }
  /// The word through which the kernel reaches this address.
  std::int64_t wordOf(DevicePtr address) const;
  /// Cuts the dense items into about this many pieces, and returns how many there are.
  std::int64_t cutItems(std::int64_t pieces) const;
  /// Makes room for this many partial results of each accumulator.
  DeviceMemory allocatePartials(std::int64_t count) const;
};

void runOnHost(const Launch& launch);
void runOnGpu(const Launch& launch);

/// An input that a result may reuse is overwritten if it is the last Tensor over its buffer.
std::vector<Tensor> launchKernel(Context& context, const SpargoKernel& kernel,
                                 const SpargoKernelCode& code, std::vector<Tensor> inputs,
                                 std::int64_t* words);

}  // namespace spargo::generated
