// The 2:4 factor of a product, pruned, checked and compressed once for all its uses.
#pragma once

#include <memory>
#include <optional>

#include "runtime/kernels/dense.h"
#include "runtime/ops/products/factors.h"

namespace spargo {

struct Weights24 {
  /// In the product's input type, already transposed and conjugated. Absent if the factor's own
  /// dense tensor serves as it is, or if `compressed` is all that a product needs.
  std::optional<Tensor> dense;
  std::unique_ptr<CompressedMatrix> compressed;
  /// Whether a product with them lets a zero meet Inf or NaN. The compressed form has two values in
  /// each group, so it does only where a group has fewer nonzeros.
  bool multipliesZeros = false;
};

/// Kept with the context until the factor's values change or die, or memory runs out.
std::shared_ptr<Weights24> weightsOf(Context& context, const Factor& factor,
                                     const ProductTypes& types, Pruning pruning, bool compressed);

/// The two largest magnitudes of each four along a matrix's rows, stored as Format::twoOfFour.
Tensor pruneTo24(Context& context, const Tensor& matrix);

}  // namespace spargo
