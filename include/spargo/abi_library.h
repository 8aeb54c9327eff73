// The part of the C interface (spargo/abi.h) that joins compiled code to the public API.
#ifndef SPARGO_ABI_LIBRARY_H
#define SPARGO_ABI_LIBRARY_H

#include <stdint.h>

#include "spargo/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The runtime's, as in "0.2.0".
const char* spargoVersion(void);

/// What each function of a library from `spargo compile` does. It takes a SpargoContext and returns
/// a SpargoStatus. A parameter's slot is a SpargoTensor or a number's address, and a result's is
/// room for either.
///
/// Unless `version` is the runtime's it fails, and reads no more than `name`. So this function and
/// its first two parameters must stay in every version.
int32_t spargoInvokeVersion(const char* version, const char* name, void* context,
                            const SpargoSlot* signature, SpargoEntry entry, void* const* slots);

/// For the compiler's part of the public API: a SpargoFunction that calls `release(code)` when it
/// is destroyed, or at once if this fails.
struct SpargoFunction* spargoWrapFunction(const SpargoCompiled* function, void* code,
                                          void (*release)(void* code));

/// Calls `work(user)`, and returns the SpargoStatus of what that throws, whose message
/// spargoLastError then gives.
int32_t spargoGuard(void (*work)(void* user), void* user);

/// Lets the caller interrupt a loop that has no op on tensors.
void spargoPoll(void);

#ifdef __cplusplus
}
#endif

#endif
