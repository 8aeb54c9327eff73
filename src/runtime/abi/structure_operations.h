// The ops that change how a tensor is stored, in terms of runtime/ops/structure.
#pragma once

#include "runtime/abi/operation.h"

namespace spargo::abi {

Tensor runConvert(Context& context, const Tensor& source, ResultType result);

Tensor runTranspose(Context& context, const Tensor& source,
                    const std::vector<std::int32_t>& permutation, ResultType result);

Tensor runFilter(Context& context, const Tensor& source, const Tensor& keep, bool tidies,
                 ResultType result);

/// Fails unless the tensor has the type's rank and static sizes.
void checkShape(const Tensor& tensor, const SpargoType& type);

}  // namespace spargo::abi
