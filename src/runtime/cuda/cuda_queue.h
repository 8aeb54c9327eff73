#pragma once

#include <memory>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/launcher.h"

namespace spargo::cuda {

/// Whether the stream records a graph.
bool isCapturing(cudaStream_t stream);

std::unique_ptr<Queue> createOwnQueue(CudaDevice& device);
std::unique_ptr<Queue> createQueueOver(CudaDevice& device, cudaStream_t stream);
/// Makes a queue over a caller's stream go on, in order, on another.
void moveQueue(Queue& queue, cudaStream_t stream);

Launcher& launcherOf(Queue& queue);
/// Lets the queue's launcher hold calls back, unless a caller may be recording a graph of its own.
void beginProgramOn(Queue& queue);

}  // namespace spargo::cuda
