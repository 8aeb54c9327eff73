#include "runtime/cuda/pool.h"

#include <algorithm>
#include <cstdint>

namespace spargo::cuda {
namespace {

constexpr std::size_t kMostQuarantinedBlocks = 32;

}  // namespace

Pool::Pool(int card, CUctx_st* context, std::size_t cardBytes)
    : context_(context), cardBytes_(cardBytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, card};
  cudaMemPool_t pool = nullptr;
  SPARGO_CUDA(cudaMemPoolCreate, &pool, &properties);
  pool_.reset(pool);
  followUse();
}

DevicePtr Pool::allocate(std::size_t bytes, cudaStream_t stream) {
  if (bytes > cardBytes_)
    return {};
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream);
  if (status == cudaErrorMemoryAllocation) {
    ignore(status);
    return {};
  }
  check(status, "cudaMallocFromPoolAsync");
  usedBytes_ += bytes;
  followUse();
  return {reinterpret_cast<std::uintptr_t>(memory)};
}

void Pool::free(Block block, cudaStream_t stream) noexcept {
  ignore(cudaFreeAsync(reinterpret_cast<void*>(block.memory.bits), stream));
  usedBytes_ -= block.bytes;
  followUse();
}

void Pool::quarantine(Block block) noexcept {
  const std::scoped_lock lock(quarantineMutex_);
  quarantined_.push_back(block);
  quarantinedBytes_ += block.bytes;
  isQuarantineFull_ =
      quarantinedBytes_ >= kStepBytes || quarantined_.size() >= kMostQuarantinedBlocks;
}

void Pool::endQuarantine() {
  const std::scoped_lock lock(quarantineMutex_);
  if (quarantined_.empty())
    return;
  if (!quarantineStream_)
    quarantineStream_ = createStream();
  const OwnedEvent allWork = createEvent();
  if (!recordAllStreams(context_, allWork.get()))
    return;
  SPARGO_CUDA(cudaStreamWaitEvent, quarantineStream_.get(), allWork.get(), 0);
  for (const Block block : quarantined_)
    free(block, quarantineStream_.get());
  quarantined_.clear();
  quarantinedBytes_ = 0;
  isQuarantineFull_ = false;
}

void Pool::trim() {
  if (const std::scoped_lock lock(quarantineMutex_); quarantineStream_)
    SPARGO_CUDA(cudaStreamSynchronize, quarantineStream_.get());
  SPARGO_CUDA(cudaMemPoolTrimTo, pool_.get(), 0);
}

void Pool::keepAllIdle(bool keeps) {
  keepsAllIdle_ = keeps;
  followUse();
}

std::size_t Pool::idleLimit() const {
  if (keepsAllIdle_)
    return cardBytes_;
  // A loop's temporaries are about as large as what it keeps.
  return std::clamp<std::size_t>(usedBytes_, cardBytes_ / 100, cardBytes_ / 8);
}

std::size_t Pool::idleBytes() {
  std::uint64_t reserved = 0, used = 0;
  SPARGO_CUDA(cudaMemPoolGetAttribute, pool_.get(), cudaMemPoolAttrReservedMemCurrent, &reserved);
  SPARGO_CUDA(cudaMemPoolGetAttribute, pool_.get(), cudaMemPoolAttrUsedMemCurrent, &used);
  const std::scoped_lock lock(quarantineMutex_);
  return reserved - used + spareBytes_ + quarantinedBytes_;
}

void Pool::followUse() noexcept {
  // The driver's threshold counts the memory in use too.
  std::uint64_t threshold = (usedBytes_ + idleLimit()) / kStepBytes * kStepBytes;
  if (threshold_.exchange(threshold) != threshold)
    ignore(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &threshold));
}

}  // namespace spargo::cuda
