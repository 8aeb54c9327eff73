// The ops that make the patterns which drive generated kernels, in terms of ops/structure/join.h.
#pragma once

#include "runtime/abi/operation.h"
#include "runtime/ops/structure/join.h"

namespace spargo::abi {

/// What both ops say of their loop nest.
struct JoinFields : Join {
  static constexpr std::string_view kFieldNames = "sources sizes indices cover loops";
  static JoinFields of(const std::vector<Tensor>& sources, const std::vector<Scalar>& sizes,
                       const std::vector<std::int64_t>& indices,
                       const std::vector<std::int64_t>& cover,
                       const std::vector<std::int32_t>& loops);
};

Tensor runPattern(Context& context, JoinFields&& join, ResultType result);

std::pair<Tensor, Tensor> runTerms(Context& context, JoinFields&& join, const Tensor* groups,
                                   std::optional<Scalar> from);

}  // namespace spargo::abi
