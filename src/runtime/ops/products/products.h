// The products, on tensors of any format and type. Each checks its shapes before any work.
//
// `out` is taken by value: pass the last Tensor over its buffer and the product works in place.
// Factors are converted to out's element type as if first, and narrow types are summed in their
// sumType. With beta = 0 the values of `out` are never read.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// A tensor as it enters a product.
struct Factor {
  const Tensor& tensor;
  bool transposed = false;
  bool conjugated = false;

  std::int64_t rows() const { return tensor.size(transposed ? 1 : 0); }
  std::int64_t columns() const { return tensor.size(transposed ? 0 : 1); }
};

/// What spmv and spmm do to each element of a real floating-point result, after alpha and beta and
/// in the same launch: add `bias`, add its element of `biasVector`, then apply `relu`.
struct Epilogue {
  Scalar bias = 0;
  const Tensor* biasVector = nullptr;
  /// The dimension of `out` whose coordinate picks the element of `biasVector`.
  std::int32_t biasDimension = 0;
  /// The greater of the element and zero. A NaN stays.
  bool relu = false;
};

struct ProductOptions {
  Scalar alpha = 1;
  Scalar beta = 1;
  /// `out` holds the transpose of the product. Dense x sparse is spmm with this set.
  bool transposedOut = false;
  /// The sparse factor is known to come back, as in a loop, so its first use gets a plan.
  bool repeated = false;
  /// If set, receives the name of the kernel that spmv, spmm or sddmm ran.
  std::string_view* kernelUsed = nullptr;
  /// For spmv, spmvDot and spmm alone.
  Epilogue epilogue;
};

/// alpha a x + beta out, for a sparse matrix and dense vectors.
Tensor spmv(Context& context, Factor a, Factor x, Tensor out, const ProductOptions& options = {});

/// spmv in f32 or f64, and the dot product of its result with `with`: a tensor of rank 0 that stays
/// on the device.
std::pair<Tensor, Tensor> spmvDot(Context& context, Factor a, Factor x, Tensor out,
                                  const Tensor& with, const ProductOptions& options = {});

/// alpha a b + beta out, for sparse a and dense b and out.
Tensor spmm(Context& context, Factor a, Factor b, Tensor out, const ProductOptions& options = {});

enum class Sampling {
  Add,    ///< alpha (a b)(i,j) + beta mask(i,j)
  Scale,  ///< alpha (a b)(i,j) mask(i,j)
};

/// The product of dense a and b at the stored entries of `mask`, whose pattern the result shares.
Tensor sddmm(Context& context, Factor a, Factor b, Tensor mask, Sampling sampling,
             const ProductOptions& options = {});

struct SpgemmOptions : ProductOptions {
  /// Unset: as in the context's options.
  std::optional<SpgemmAlgorithm> algorithm;
  std::optional<float> chunkFraction;
};

/// alpha a b + beta out, for sparse a and b, in the format of `out`, sparse or dense. A sparse
/// result stores the entries of both terms, or with beta = 0 those of the product alone.
Tensor spgemm(Context& context, Factor a, Factor b, Tensor out, const SpgemmOptions& options = {});

/// alpha (a b)(i,j) mask(i,j), in the mask's format, at those stored entries of the mask that the
/// product of sparse a and b has too. The full product is never formed.
Tensor maskedSpgemm(Context& context, Factor a, Factor b, const Tensor& mask,
                    const ProductOptions& options = {});

enum class Pruning {
  None,   ///< A group of four with more than two nonzeros is an error that gives its position.
  Prune,  ///< Keeps the two largest magnitudes of each four.
  PruneAndCheck,
};

/// alpha a b + beta out, where `a` has two nonzeros at most in each four along its columns. It is
/// dense or stored as Format::twoOfFour; b and out are dense.
Tensor spmm24(Context& context, Factor a, Factor b, Tensor out, Pruning pruning,
              const ProductOptions& options = {});

/// alpha a b + beta out, all dense.
Tensor gemm(Context& context, Factor a, Factor b, Tensor out, const ProductOptions& options = {});

}  // namespace spargo
