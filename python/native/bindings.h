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

/// One of Python's own numbers.
struct Number {
  explicit Number(nb::handle value);

  /// A tensor of rank 0, which this must outlive. It needs no GIL.
  Tensor lend(Context& context);

  SpargoElement element;
  alignas(16) std::byte bytes[16];
};

void bindContext(nb::module_& module);
void bindFunction(nb::module_& module);
void bindDlpack(nb::module_& module);
void bindDistributed(nb::module_& module);

}  // namespace spargo::python
