#include <cstring>

#include "bindings.h"
#include "source.h"
#include "threads.h"

namespace spargo::python {
namespace {

PyObject* exceptionFor(SpargoStatus status) {
  switch (status) {
  case kSpargoInvalidInput: return PyExc_ValueError;
  case kSpargoOutOfRange: return PyExc_IndexError;
  case kSpargoUnsupported: return PyExc_NotImplementedError;
  case kSpargoOutOfMemory: return PyExc_MemoryError;
  case kSpargoUnfitMatrix: return nb::module_::import_("numpy.linalg").attr("LinAlgError").ptr();
  default: return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (error.status() == kSpargoInterrupted && PyErr_Occurred())
      return;  // What the signal's handler raised.
    raise(error.status(), error.what());
  }
}

}  // namespace

void raise(SpargoStatus status, const char* message) {
  // A message may quote a file's bytes.
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message, std::strlen(message), "replace"));
  if (text.is_valid() && status == kSpargoFileFailed)
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(spargoLastErrno(), text).ptr());
  else if (text.is_valid())
    PyErr_SetObject(exceptionFor(status), text.ptr());
}

SpargoTensorType toType(const TypeFields& fields) {
  const auto& [element, shape, format] = fields;
  return tensorType(static_cast<SpargoElement>(element), shape, format);
}

nb::tuple fromType(const SpargoTensorType& type) {
  nb::list shape;
  for (std::int32_t dimension = 0; dimension < type.rank; ++dimension)
    shape.append(type.shape[dimension]);
  return nb::make_tuple(static_cast<int>(type.element), nb::tuple(shape),
                        static_cast<const char*>(type.format));
}

}  // namespace spargo::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, module) {
  using namespace spargo::python;
  // Other libraries' caches may hold tensors until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = SPARGO_VERSION;
  guardProcess();
  bindContext(module);
  bindFunction(module);
  bindSource(module);
  bindDlpack(module);
  bindDistributed(module);
}
