/* What `spargo show` tells of a tensor. */
#ifndef SPARGO_PORTRAIT_H
#define SPARGO_PORTRAIT_H

#include "spargo/spargo.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Lines of facts, and a PNG file of the pattern. Both last until the thread's next call. */
SpargoStatus spargoTensorPortrait(SpargoContext* context, const SpargoTensor* tensor,
                                  const char** facts, const char** image, int64_t* imageBytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
