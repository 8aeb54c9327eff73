// The ops of dialect/distributed_ops.td, which says what each means.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/steps.h"

namespace spargo {

std::pair<Tensor, Tensor> extentOf(Context& context, std::optional<Scalar> own);

std::vector<Tensor> allReduce(Context& context, const std::vector<Tensor>& partials,
                              const std::vector<Fold>& folds,
                              const std::vector<std::int32_t>& areUnsigned);

std::vector<Tensor> ghostBlocks(Context& context, const std::vector<Tensor>& matrices,
                                const std::vector<std::int32_t>& ghosted);
Tensor withGhosts(Context& context, const Tensor& own, const Tensor& ghosts, const Tensor& like);
Tensor withoutGhosts(Context& context, const Tensor& source, std::optional<std::int32_t> dimension);

Tensor startHalo(Context& context, const Tensor& source, const Tensor& like, std::int32_t dimension,
                 bool returns);
Tensor finishHalo(Context& context, const Tensor& pending, std::int32_t dimension);
Tensor foldHalo(Context& context, const Tensor& pending, Tensor destination, const Tensor& like,
                std::int32_t dimension, Fold fold, bool isUnsigned);

}  // namespace spargo
