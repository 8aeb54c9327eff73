// The part of the C interface (spargo/abi.h) that lets a device run a loop by itself.
#ifndef SPARGO_ABI_LOOPS_H
#define SPARGO_ABI_LOOPS_H

#include <stdint.h>

#include "spargo/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The op `spargo.repeat`. Without `going`, `left` counts. It borrows the tensors, and each item of
/// `state` stands for one reference.
int64_t spargoRepeat(SpargoExecution* execution, SpargoHandle* going, int64_t left,
                     SpargoHandle** state, int64_t stateCount);

#ifdef __cplusplus
}
#endif

#endif
