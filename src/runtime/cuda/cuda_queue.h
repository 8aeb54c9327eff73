#pragma once

#include <memory>

#include "runtime/cuda/captures.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/launcher.h"

namespace spargo::cuda {

std::unique_ptr<Queue> createOwnQueue(CudaDevice& device);
std::unique_ptr<Queue> createQueueOver(CudaDevice& device, cudaStream_t stream);
/// Makes a queue over a caller's stream go on, in order, on another.
void moveQueue(Queue& queue, cudaStream_t stream);

/// That of the stream which the queue's next kernel goes to.
Launcher& launcherOf(Queue& queue);
/// Lets the queue's launcher hold calls back, unless the caller is capturing a graph.
void beginProgramOn(Queue& queue);
void endProgramOn(Queue& queue);

}  // namespace spargo::cuda
