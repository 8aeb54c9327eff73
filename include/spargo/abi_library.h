// The part of the C interface (spargo/abi.h) that joins compiled code to the public API.
#ifndef SPARGO_ABI_LIBRARY_H
#define SPARGO_ABI_LIBRARY_H

#include <stdint.h>

#include "spargo/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What each function of a library from `spargo compile` does. It takes a SpargoContext and returns
/// a SpargoStatus. A parameter's slot is a SpargoTensor or a number's address, and a result's is
/// room for either.
int32_t spargoInvoke(void* context, const char* name, const SpargoSlot* signature,
                     SpargoEntry entry, void* const* slots);

/// Lets the caller interrupt a loop that has no op on tensors.
void spargoPoll(void);

#ifdef __cplusplus
}
#endif

#endif
