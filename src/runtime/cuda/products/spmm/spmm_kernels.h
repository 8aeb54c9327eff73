// Spargo's SpMM kernels. A block takes some rows of the matrix and one slab of the dense columns.
#pragma once

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/gather_plan.h"

namespace spargo::cuda {

struct SpmmOperands {
  const CsrOperand& a;
  DenseView b, c;
  /// Whether the kernel may read b in vectors: it isVectorized and has a tuned type.
  bool vectorized;
};

/// For any type and layout. `pieces` is one of the walk's ranges.
void multiplyPieces(Context& context, const SpmmOperands& operands, const Pieces& pieces,
                    const Walk& walk, GatherPlan& plan, const ProductSpec& spec);

/// For vectorized operands, and no scale of b.
void multiplyGroups(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                    const ProductSpec& spec);

/// The same for tall groups, in f16 and bf16.
void multiplyTallGroups(Context& context, const SpmmOperands& operands, const RowGroups& groups,
                        const ProductSpec& spec);

inline constexpr int kColumnsPerThread = 8;

/// For column-major operands of a tuned type, and at most 65,535 times kColumnsPerThread columns.
void multiplyColumns(Context& context, const CsrOperand& a, const DenseOperand& b,
                     const DenseOperand& c, const ProductSpec& spec);

}  // namespace spargo::cuda
