// The products, on tensors of any format and type. Each checks its shapes before any work.
//
// `out` is taken by value: pass the last Tensor over its buffer and the product works in place.
// Factors are converted to out's element type as if first, and narrow types are summed in their
// sumType. ProductSpec has the scales and the epilogue.
#pragma once

#include <optional>
#include <utility>

#include "runtime/kernels/product_spec.h"

namespace spargo {

/// A tensor as it enters a product.
struct Factor {
  const Tensor& tensor;
  bool transposed = false;
  bool conjugated = false;

  std::int64_t rows() const { return tensor.size(transposed ? 1 : 0); }
  std::int64_t columns() const { return tensor.size(transposed ? 0 : 1); }
};

/// alpha a x + beta out, for a sparse matrix and dense vectors.
Tensor spmv(Context& context, Factor a, Factor x, Tensor out, const ProductSpec& spec = {});

/// spmv in f32 or f64, and the dot product of its result with `with`: a tensor of rank 0 that stays
/// on the device.
std::pair<Tensor, Tensor> spmvDot(Context& context, Factor a, Factor x, Tensor out,
                                  const Tensor& with, const ProductSpec& spec = {});

/// alpha a b + beta out, for sparse a and dense b and out.
Tensor spmm(Context& context, Factor a, Factor b, Tensor out, const ProductSpec& spec = {});

enum class Sampling {
  Add,    ///< alpha (a b)(i,j) + beta mask(i,j)
  Scale,  ///< alpha (a b)(i,j) mask(i,j)
};

/// The product of dense a and b at the stored entries of `mask`, whose pattern the result shares.
Tensor sddmm(Context& context, Factor a, Factor b, Tensor mask, Sampling sampling,
             const ProductSpec& spec = {});

struct SpgemmOptions : ProductSpec {
  /// Unset: as in the context's options.
  std::optional<SpgemmAlgorithm> algorithm;
  std::optional<float> chunkFraction;
};

/// alpha a b + beta out, for sparse a and b, in the format of `out`, sparse or dense. A sparse
/// result stores the entries of both terms, or those of the product alone if `out` is not read.
Tensor spgemm(Context& context, Factor a, Factor b, Tensor out, const SpgemmOptions& spec = {});

/// alpha (a b)(i,j) mask(i,j), in the mask's format, at those stored entries of the mask that the
/// product of sparse a and b has too. The full product is never formed.
Tensor maskedSpgemm(Context& context, Factor a, Factor b, const Tensor& mask,
                    const ProductSpec& spec = {});

enum class Pruning {
  None,   ///< A group of four with more than two nonzeros is an error that gives its position.
  Prune,  ///< Keeps the two largest magnitudes of each four.
  PruneAndCheck,
};

/// alpha a b + beta out, where `a` has two nonzeros at most in each four along its columns. It is
/// dense or stored as Format::twoOfFour; b and out are dense.
Tensor spmm24(Context& context, Factor a, Factor b, Tensor out, Pruning pruning,
              const ProductSpec& spec = {});

/// alpha a b + beta out, all dense.
Tensor gemm(Context& context, Factor a, Factor b, Tensor out, const ProductSpec& spec = {});

}  // namespace spargo
