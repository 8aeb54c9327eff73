// The calling thread's state in the CUDA driver, which all libraries of a process share.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>

struct CUctx_st;

namespace spargo::cuda {

/// The card of the thread's current context, and 0 if it has none.
int currentCard();

/// The context that the CUDA runtime, and so PyTorch and CuPy, use for the card.
CUctx_st* retainPrimaryContext(int card);

/// The Visit, if there is one, undoes this when it ends. Until then the thread may also allocate
/// and wait while the caller captures a graph. False in a forked child.
bool makeCurrent(CUctx_st* context) noexcept;

/// Records in the event all work so far on all streams of the context. False if the driver refuses.
bool recordAllStreams(CUctx_st* context, cudaEvent_t event) noexcept;
/// Held while Spargo itself captures a graph, which recordAllStreams would spoil.
std::mutex& ownCaptureMutex();

}  // namespace spargo::cuda
