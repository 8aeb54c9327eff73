// Finds entries by their coordinates, by binary search.
#pragma once

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

/// The sparse tensor if its format can be searched, and otherwise its COO form.
Tensor searchable(Context& context, const Tensor& tensor);

/// For each point its place among the values of a searchable pattern, or -1.
Indices lookUp(const IndexOps& ops, const Pattern& pattern, std::span<const Indices> points);

/// The same among keys that ascend strictly, the most significant first.
Indices lookUp(const IndexOps& ops, std::span<const Indices> keys, std::span<const Indices> points);

}  // namespace spargo::structure
