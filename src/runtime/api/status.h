// From exceptions to the statuses of spargo/spargo.h.
#pragma once

#include "runtime/core/visit.h"
#include "spargo/spargo.h"
#include "support/api_types.h"

namespace spargo::api {

/// Unwinds a call that the user has stopped. It is no Error, so that no fall-back catches it.
struct Interruption {};

/// Within a handler: the status of the exception, whose message it keeps for spargoLastError.
SpargoStatus statusOfException() noexcept;

template <typename Work>
SpargoStatus guarded(const Work& work) noexcept {
  try {
    Visit visit;
    work();
    return kSpargoOk;
  } catch (...) {
    return statusOfException();
  }
}

}  // namespace spargo::api
