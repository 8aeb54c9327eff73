// Compiled functions, and Python's numbers as their arguments.

#include <nanobind/stl/complex.h>

#include <cstring>

#include "bindings.h"

namespace spargo::python {
namespace {

nb::list parametersOf(const Function& function) {
  nb::list parameters;
  for (std::int32_t i = 0; i < spargoFunctionParameterCount(function.get()); ++i) {
    SpargoTensorType type{};
    check(spargoFunctionParameter(function.get(), i, &type));
    parameters.append(fromType(type));
  }
  return parameters;
}

}  // namespace

Number::Number(nb::handle value) {
  const auto hold = [&](SpargoElement type, auto number) {
    element = type;
    std::memcpy(bytes, &number, sizeof(number));
  };
  std::int64_t whole = 0;
  if (PyFloat_Check(value.ptr()))
    hold(kSpargoF64, nb::cast<double>(value));
  else if (PyBool_Check(value.ptr()))
    hold(kSpargoBool, nb::cast<bool>(value));
  else if (PyComplex_Check(value.ptr()))
    hold(kSpargoC64, nb::cast<std::complex<double>>(value));
  else if (nb::try_cast(value, whole))
    hold(kSpargoI64, whole);
  else
    hold(kSpargoU64, nb::cast<std::uint64_t>(value));
}

Tensor Number::lend(Context& context) {
  const SpargoTensorType type = tensorType(element, {});
  const SpargoSpan span{bytes, 1, kSpargoHost};
  Tensor tensor;
  check(spargoTensorCreate(context.get(), &type, &span, 1, kSpargoBorrow, tensor.out()));
  return tensor;
}

void bindFunction(nb::module_& module) {
  nb::class_<Function>(module, "Function")
      .def("name", [](const Function& function) { return spargoFunctionName(function.get()); })
      .def("parameters", parametersOf);
}

}  // namespace spargo::python
