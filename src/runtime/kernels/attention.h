// SDDMM, a normalisation of each row and SpMM, in one pass over the pattern.
#pragma once

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo {

/// The weight of a score s. The numbers are part of the C interface.
enum class Weighting {
  Score,        ///< s
  Exponential,  ///< exp(s)
  Softmax,      ///< exp(s - the row's largest score)
};

/// How an entry gets its weight. The steps stand in the order in which they apply.
template <typename T>
struct Scoring {
  T scaleQueries = 1;
  T alpha = 1;  ///< Multiplies the dot product of the query and the key.
  bool scaleByMask = false;
  T scale = 1;
  bool divides = false;  ///< By `scale`, which otherwise multiplies.
  Weighting weighting = Weighting::Score;
  bool weighByMask = false;

  template <typename To>
  Scoring<To> as() const {
    return {static_cast<To>(scaleQueries),
            static_cast<To>(alpha),
            scaleByMask,
            static_cast<To>(scale),
            divides,
            weighting,
            weighByMask};
  }

  SPARGO_HOST_DEVICE T score(T dot, T mask) const {
    const T sampled = alpha * dot * (scaleByMask ? mask : T{1});
    return divides ? sampled / scale : sampled * scale;
  }

  SPARGO_HOST_DEVICE T weigh(T weight, T mask) const {
    return weighByMask ? mask * weight : weight;
  }
};

/// All of one type, f32 or f64. The mask has values only if the scoring asks for them.
struct AttentionOperands {
  CsrOperand mask;
  DenseOperand queries, keys, values;
  DenseOperand out;  ///< Not empty, and not read.
  Scoring<double> scoring;
};

class AttentionKernels {
public:
  virtual ~AttentionKernels() = default;

  /// Row i of `out` is the weighted mean of values(j) over the row's entries, or zero if it has
  /// none.
  virtual void attend(Context& context, const AttentionOperands& operands) = 0;
};

/// Calls `visitor.template operator()<T, Index>()`.
template <typename Visitor>
void visitAttentionTypes(const AttentionOperands& operands, Visitor&& visitor) {
  visitIndexType(operands.mask, [&]<typename Index>() {
    if (operands.out.type == ElementType::F32)
      visitor.template operator()<float, Index>();
    else
      visitor.template operator()<double, Index>();
  });
}

}  // namespace spargo
