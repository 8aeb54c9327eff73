// Between the types of the public C API (spargo/spargo.h) and those of the rest of the code.
#pragma once

#include <string_view>

#include "spargo/spargo.h"
#include "support/element_type.h"
#include "support/error.h"
#include "support/format.h"

namespace spargo::api {

inline constexpr std::string_view kNumberFormat = "number";

/// A pointer from the caller, which is an error if it is null.
template <typename T>
T* given(T* pointer, const char* name) {
  require(pointer != nullptr, "the argument '", name, "' is null");
  return pointer;
}

// These check what the caller has written.
/// How the element is stored: kSpargoU8 as I8.
ElementType elementOf(SpargoElement element);
Shape shapeOf(const SpargoTensorType& type);
std::string_view formatNameOf(const SpargoTensorType& type);

constexpr bool isUnsigned(SpargoElement element) { return element >= kSpargoU8; }

SpargoTensorType publicType(ElementType element, const Shape& shape, std::string_view format,
                            bool isUnsigned = false);

}  // namespace spargo::api
