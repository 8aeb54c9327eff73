/* Tensors that are split among several processes, or ranks (docs/distributed.md). All ranks make
 * each of these calls together, and an error in one of them is an error on all. */
#ifndef SPARGO_DISTRIBUTED_H
#define SPARGO_DISTRIBUTED_H

#include "spargo/spargo.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct SpargoMessage {
  int32_t peer;  /* Never the rank itself. */
  void* data;    /* On the host. */
  int64_t bytes; /* From 1 to 2^30. */
} SpargoMessage;

/* How ranks reach each other. Each function returns null, or else the text of an error. */
typedef struct SpargoTransport {
  int32_t rank, size;
  void* user;
  /* Begins to send and to receive. Messages between two ranks arrive in their order. */
  const char* (*start)(void* user, const SpargoMessage* sends, int32_t sendCount,
                       const SpargoMessage* receives, int32_t receiveCount);
  /* Waits for all of those. */
  const char* (*finish)(void* user);
} SpargoTransport;

/* A dimension of this whole size, of which this rank has `own` items. */
typedef struct SpargoSplit {
  int64_t whole, own;
} SpargoSplit;

typedef struct SpargoTraffic {
  int64_t haloMessages, haloBytes, allReduces; /* What this rank has sent. */
  int32_t usesNccl;
} SpargoTraffic;

/* The device that this rank should open: on "auto" and "cuda", the card at its place on its host.
 * The name lasts until the thread's next call. */
SpargoStatus spargoDeviceOfRank(const SpargoTransport* transport, const char* wanted,
                                const char** device);

/* The transport must serve as long as the context does. */
SpargoStatus spargoContextJoin(SpargoContext* context, const SpargoTransport* transport);
SpargoStatus spargoContextTraffic(const SpargoContext* context, SpargoTraffic* traffic);

/* Each rank reads a share of a file, and gets its rows. Dimensions of the sizes in `known` are
 * split so, and others by entries. `kind` and `base` are as in spargoTensorReadAs. */
SpargoStatus spargoTensorReadSplit(SpargoContext* context, const char* path, const char* kind,
                                   const char* base, const SpargoSplit* known, int32_t knownCount,
                                   SpargoTensor** result);

/* The same from a sparse matrix of the whole shape, which holds any of the entries on each rank.
 * Entries at one place are added. */
SpargoStatus spargoTensorSplit(SpargoContext* context, const SpargoTensor* entries,
                               const SpargoSplit* known, int32_t knownCount, SpargoTensor** result);

/* These two are for this rank alone: its entries of a split matrix, in COO over the whole of the
 * other dimension; and how many all ranks have. */
SpargoStatus spargoTensorOwnEntries(SpargoContext* context, const SpargoTensor* matrix,
                                    int32_t dimension, SpargoTensor** result);
SpargoStatus spargoTensorSplitEntryCount(const SpargoTensor* matrix, int64_t* count);

/* Writes a tensor that is split along `dimension`. */
SpargoStatus spargoTensorWriteSplit(SpargoContext* context, const SpargoTensor* tensor,
                                    int32_t dimension, const char* path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
