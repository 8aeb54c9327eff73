// spargo._native: the C API as Python sees it. python/spargo/_native.pyi has its types.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "spargo/spargo.hpp"

namespace spargo::python {

namespace nb = nanobind;

/// An element type, a shape and a format.
using TypeFields = std::tuple<int, std::vector<std::int64_t>, std::string>;

SpargoTensorType toType(const TypeFields& fields);
nb::tuple fromType(const SpargoTensorType& type);

void bindContext(nb::module_& module);
void bindCompiler(nb::module_& module);
void bindDlpack(nb::module_& module);

}  // namespace spargo::python
