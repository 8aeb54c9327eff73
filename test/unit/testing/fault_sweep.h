#pragma once

#include <functional>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo::testing {

using Tensors = std::vector<Tensor>;

/// The same contents in new host arrays, of which no device or plan knows.
Tensor freshCopy(const Tensor& tensor);

/// Makes each allocation, copy, launch and library call of `work` fail in turn: once alone, and
/// once with all that follow it. Each time `work` must throw or still be right, leave its inputs as
/// they were, be right when called again, and leak nothing. Its results must not vary in any bit.
void sweepFaults(Device& device, const Options& options, const Tensors& inputs,
                 const std::function<Tensors(Context&, const Tensors&)>& work);

}  // namespace spargo::testing
