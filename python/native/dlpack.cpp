// Arrays from and for other libraries. nanobind speaks the DLPack protocol.

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace spargo::python {
namespace {

using Array = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;

constexpr nb::dlpack::dtype dtype(Code code, std::uint8_t bits) {
  return {static_cast<std::uint8_t>(code), bits, 1};
}

/// In the order of SpargoElement.
constexpr nb::dlpack::dtype kDtypes[] = {
    dtype(Code::Bool, 8),     dtype(Code::Int, 8),       dtype(Code::Int, 16),
    dtype(Code::Int, 32),     dtype(Code::Int, 64),      dtype(Code::Float, 16),
    dtype(Code::Bfloat, 16),  dtype(Code::Float, 32),    dtype(Code::Float, 64),
    dtype(Code::Complex, 64), dtype(Code::Complex, 128), dtype(Code::UInt, 8),
    dtype(Code::UInt, 16),    dtype(Code::UInt, 32),     dtype(Code::UInt, 64)};

/// Keeps the producer's memory alive.
struct Imported {
  Array array;

  int element() const {
    const auto* found = std::ranges::find(kDtypes, array.dtype());
    return found == std::end(kDtypes) ? -1 : found - kDtypes;
  }

  std::vector<std::int64_t> shape() const {
    return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
  }

  bool isRowMajor() const {
    std::int64_t stride = 1;
    for (std::size_t dimension = array.ndim(); dimension-- > 0; stride *= array.shape(dimension))
      if (array.shape(dimension) > 1 && array.stride(dimension) != stride)
        return array.size() == 0;
    return true;
  }
};

/// No strides stand for row-major order.
nb::ndarray<nb::array_api> exportArray(std::uintptr_t address, int element,
                                       const std::vector<std::size_t>& shape,
                                       const std::vector<std::int64_t>& strides,
                                       std::tuple<int, int> device, nb::handle owner) {
  if (element < 0 || element >= std::ssize(kDtypes))
    throw nb::value_error("unknown element type");
  return {reinterpret_cast<void*>(address),
          shape.size(),
          shape.data(),
          owner,
          strides.empty() ? nullptr : strides.data(),
          kDtypes[element],
          std::get<0>(device),
          std::get<1>(device)};
}

}  // namespace

void bindDlpack(nb::module_& module) {
  nb::class_<Imported>(module, "Imported")
      .def(nb::init<Array>())
      .def("address",
           [](const Imported& self) { return reinterpret_cast<std::uintptr_t>(self.array.data()); })
      .def("element", &Imported::element)
      .def("shape", &Imported::shape)
      .def("is_row_major", &Imported::isRowMajor);
  module.def("export_array", exportArray);
}

}  // namespace spargo::python
