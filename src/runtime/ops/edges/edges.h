// The ops of dialect/edge_ops.td.
#pragma once

#include <utility>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/edges.h"

namespace spargo {

Tensor groupEdges(Context& context, const Tensor& rows, const Tensor& columns, Scalar rowCount,
                  Scalar columnCount);

Tensor edgeSum(Context& context, const Tensor& edges, const Tensor& features, Tensor out,
               const Tensor* weights, const std::vector<Tensor>& gate, Fold fold, bool isMean,
               bool isReversed);

Tensor edgeDots(Context& context, const Tensor& edges, const Tensor& left, const Tensor& right,
                Tensor out, const std::vector<Tensor>& gate);

struct EdgeScores {
  static constexpr std::string_view kFieldNames =
      "edges queries keys values vector factors number additive";

  const Tensor &edges, &queries, &keys, &values;
  const Tensor *vector, *factors;
  double number;
  bool isAdditive;

  static EdgeScores of(const Tensor& edges, const Tensor& queries, const Tensor& keys,
                       const Tensor& values, const Tensor* vector, const Tensor* factors,
                       Scalar number, bool isAdditive) {
    return {edges, queries, keys, values, vector, factors, number.as<double>(), isAdditive};
  }
};

std::pair<Tensor, Tensor> edgeAttention(Context& context, EdgeScores&& scores, Tensor out,
                                        Tensor logSums);

std::vector<Tensor> edgeAttentionGradient(Context& context, EdgeScores&& scores, const Tensor& out,
                                          const Tensor& logSums, const Tensor& reversedEdges,
                                          const Tensor& gradient, Tensor ofQueries, Tensor ofKeys,
                                          Tensor ofValues);

}  // namespace spargo
