// What source.cpp offers. It sees the front end's own headers, which spargo.hpp's names clash with.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "spargo/spargo.h"

namespace spargo::python {

/// Reads a `Source` of the package. The work that it returns needs no GIL.
std::function<SpargoFunction*(const SpargoContext*)> prepareCompile(nanobind::handle source,
                                                                    const char* cacheFolder);

/// Sets Python's error.
void raise(SpargoStatus status, const char* message);

void bindSource(nanobind::module_& module);

}  // namespace spargo::python
