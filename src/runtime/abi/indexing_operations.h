// The ops of structure_ops.td, as the table of operations calls them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/abi/operation.h"
#include "runtime/kernels/steps.h"

namespace spargo::abi {

using Tensors = std::vector<Tensor>;
using Numbers = std::vector<Scalar>;

Tensor runSlice(Context& context, const Tensor& source, const Numbers& offsets,
                const Numbers& sizes, const Numbers& strides, bool borrows, ResultType result);
Tensor runInsertSlice(Context& context, const Tensor& source, Tensor destination,
                      const Numbers& offsets, const Numbers& strides, ResultType result);
Tensor runConcatenate(Context& context, const Tensors& parts, std::int32_t dimension,
                      ResultType result);
Tensor runReshape(Context& context, const Tensor& source, const Numbers& sizes, ResultType result);
Tensor runGather(Context& context, const Tensor& source, const Tensors& indices,
                 std::int32_t dimension, bool wraps, ResultType result);
Tensor runScatter(Context& context, const Tensor& source, Tensor destination,
                  const Tensors& indices, std::int32_t dimension, bool wraps, Fold fold,
                  bool isUnsigned, ResultType result);
Tensor runFromEntries(Context& context, const Tensor& values, const Tensors& coordinates,
                      const Numbers& sizes, Fold fold, bool isUnsigned, ResultType result);
/// `first` is the type of the first vector.
Tensors runEntries(Context& context, const Tensor& source, bool onHost, ResultType first);
Tensor runStoredArray(Context& context, const Tensor& source, std::optional<std::int32_t> level,
                      bool positions);
Tensor runWithValues(Context& context, const Tensor& values, const Tensor& like);
Tensor runScan(Context& context, const Tensor& source, std::int32_t dimension, Fold fold,
               bool isUnsigned);

}  // namespace spargo::abi
