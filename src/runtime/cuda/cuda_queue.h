#pragma once

#include <memory>

#include "runtime/cuda/captures.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/loops/recorder.h"

namespace spargo::cuda {

std::unique_ptr<Queue> createOwnQueue(CudaDevice& device);
std::unique_ptr<Queue> createQueueOver(CudaDevice& device, cudaStream_t stream);
/// Makes a queue over a caller's stream go on, in order, on another.
void moveQueue(Queue& queue, cudaStream_t stream);

void launchOn(Queue& queue, const KernelCall& call);
TripRecorder& recorderOf(Queue& queue);

}  // namespace spargo::cuda
