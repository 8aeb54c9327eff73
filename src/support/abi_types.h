// The types of spargo/abi.h as the rest of the code has them.
#pragma once

#include <span>
#include <string>

#include "spargo/abi.h"
#include "support/element_type.h"
#include "support/format.h"

namespace spargo::abi {

/// How the elements are stored. A function's result may say that they are meant as unsigned.
ElementType elementOf(const SpargoType& type);
bool isUnsigned(const SpargoType& type);

/// Sizes that the type leaves open are kSpargoAnySize.
inline Shape shapeOf(const SpargoType& type) { return {type.shape, type.shape + type.rank}; }

Format formatOf(const SpargoType& type);

/// Whether the shape has the type's rank and its static sizes.
bool fits(const Shape& shape, const SpargoType& type);

/// "f32", "?x4xf32" or "sparse ?x4xf32".
std::string describe(const SpargoType& type);

std::span<const SpargoSlot> parametersOf(const SpargoCompiled& function);
std::span<const SpargoSlot> resultsOf(const SpargoCompiled& function);

}  // namespace spargo::abi
