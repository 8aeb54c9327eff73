// Message passing over a list of edges. dialect/edge_ops.td says what each operation means.
#pragma once

#include <cstdint>
#include <variant>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"
#include "runtime/kernels/steps.h"

namespace spargo {

namespace edge {

/// How many features of one head a pass takes. Wider ones take several, or lack attention.
inline constexpr int kSlabWidth = 256;

/// Nodes x heads x width. A null one is absent.
struct Features {
  DevicePtr data;
  std::int64_t width = 0;
};

/// Admits the terms that attained an earlier minimum or maximum.
struct Gate {
  Features inputs, results;
  DevicePtr weights;
  bool isReversed = false;
};

struct Sum {
  Features in, out;
  DevicePtr weights;
  Gate gate;
  Fold fold;
  bool isMean;
};

/// Slabs after the first add to `out`.
struct Dots {
  Features left, right;
  DevicePtr out;
  Gate gate;
};

struct Attention {
  Features queries, keys, values, vector, out;
  DevicePtr factors;
  DevicePtr logSums;  ///< Rows x heads, of the type of sums.
  double number;
  bool isAdditive;
};

/// The gradient takes three passes.
struct Gradient : Attention {
  Features gradient, ofQueries, ofKeys, ofValues;
  /// Of the type of sums. For each row, its output times its gradient; for each edge, the gradient
  /// of its score.
  DevicePtr rowDots, ofScores;
};
struct RowDots : Gradient {};
/// Along the reversed edges.
struct ColumnGradients : Gradient {};
struct RowGradients : Gradient {};

}  // namespace edge

using EdgeWork = std::variant<edge::Sum, edge::Dots, edge::Attention, edge::RowDots,
                              edge::ColumnGradients, edge::RowGradients>;

/// Which features one pass takes.
struct EdgePass {
  ElementType type;
  std::int32_t heads;
  std::int64_t firstFeature;
  std::int32_t width;  ///< At most kSlabWidth.
};

class EdgeKernels {
public:
  virtual ~EdgeKernels() = default;

  /// The matrix has 32-bit indices and a row at least. Its coordinates number the edges, and its
  /// values of i32 are their columns.
  virtual void walk(Context& context, const CsrOperand& edges, EdgePass pass,
                    const EdgeWork& work) = 0;
};

}  // namespace spargo
