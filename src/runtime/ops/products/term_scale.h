#pragma once

#include "runtime/ops/products/products.h"

namespace spargo {

/// Makes the spec multiply each product of two elements by `scale`. As alpha alone, the scale would
/// come too late for a sum that it keeps from overflowing, and an infinite one would spoil an empty
/// sum. So a factor takes as much of it as that needs, as a power of two, and alpha the rest.
void scaleTerms(ProductSpec& spec, Scalar scale, const Factor& a, const Factor& b, ElementType out);

}  // namespace spargo
