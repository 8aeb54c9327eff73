// spargo/abi_kernels.h.

#include <algorithm>
#include <span>

#include "runtime/abi/execution.h"
#include "runtime/generated/launch.h"

using namespace spargo;

void spargoLaunch(SpargoExecution* execution, const SpargoKernel* kernel,
                  const SpargoKernelCode* code, SpargoHandle** tensors, std::int64_t* words) {
  std::vector<Tensor> inputs;
  inputs.reserve(kernel->inputCount);
  for (std::int32_t input = 0; input < kernel->inputCount; ++input) {
    const bool consumed = std::ranges::count(std::span(kernel->results, kernel->resultCount), input,
                                             &SpargoKernelResult::reusedInput) > 0;
    inputs.push_back(consumed ? execution->take(tensors[input])
                              : execution->borrow(tensors[input]));
  }
  SpargoHandle** next = tensors + kernel->inputCount;
  for (Tensor& result :
       generated::launchKernel(execution->context, *kernel, *code, std::move(inputs), words))
    *next++ = execution->box(std::move(result));
}
