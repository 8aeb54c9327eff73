#include "runtime/abi/execution.h"

#include <pthread.h>

#include <algorithm>
#include <string>
#include <utility>

using namespace spargo;

namespace {

/// Whether too little of the thread's stack is left for an operation, or for an error to unwind.
bool isStackNearlyFull() {
  struct Reserve {
    Reserve() {
      pthread_attr_t attributes;
      if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
      pthread_attr_getstack(&attributes, &start, &bytes);
      pthread_attr_destroy(&attributes);
      bytes = std::min<std::size_t>(bytes / 4, 256 << 10);
    }
    void* start = nullptr;
    std::size_t bytes = 0;
  };
  thread_local const Reserve reserve;
  // A coroutine's stack lies elsewhere, and is not watched.
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
             reinterpret_cast<std::uintptr_t>(reserve.start) <
         reserve.bytes;
}

}  // namespace

SpargoHandle* SpargoExecution::box(Tensor tensor) {
  SpargoHandle& handle = handles_.emplace_front(std::move(tensor));
  handle.place_ = handles_.begin();
  return &handle;
}

Tensor SpargoExecution::take(SpargoHandle* handle) {
  Tensor& current = handle->current(context);
  Tensor tensor = handle->references_ == 1 ? std::move(current) : current;
  release(handle);
  return tensor;
}

SpargoHandle* SpargoExecution::unshare(SpargoHandle* handle) {
  return handle->references_ == 1 && !handle->hasViews() ? handle : box(take(handle));
}

void SpargoExecution::release(SpargoHandle* handle) {
  if (--handle->references_ == 0)
    handles_.erase(handle->place_);
}

std::int64_t SpargoExecution::heldBytes() const {
  std::int64_t bytes = 0;
  for (const SpargoHandle& handle : handles_)
    bytes += static_cast<std::int64_t>(handle.outline().values()->bytes());
  return bytes;
}

void* SpargoExecution::hold(BufferRef buffer) {
  void* address = buffer->host(Access::Update);
  if (address)
    held_[address] = {std::move(buffer), holdCount_++};
  return address;
}

BufferRef SpargoExecution::letGo(void* address) {
  const auto node = held_.extract(address);
  return node ? node.mapped().buffer : nullptr;
}

void SpargoExecution::letGoSince(std::int64_t holdCount) {
  std::erase_if(held_, [&](const auto& item) { return item.second.number >= holdCount; });
}

void spargoEnter(SpargoExecution* execution, const char* location, const char* operation) {
  if (const auto& watcher = execution->context.options().onOperation)
    watcher(location, operation);
  execution->location = location;
  require(!isStackNearlyFull(), "calls are nested deeper than the stack can hold");
}

void spargoFail(SpargoExecution*, const char* message, std::int64_t first, std::int64_t second) {
  std::string text = message;
  for (const std::int64_t number : {first, second})
    if (const std::size_t place = text.find("{}"); place != std::string::npos)
      text.replace(place, 2, std::to_string(number));
  throw Error(ErrorKind::InvalidInput, text);
}

void spargoPreferTransfer(SpargoExecution* execution, std::int32_t mode) {
  TransferMode& transfer = execution->context.options().transfer;
  if (transfer == TransferMode::Auto)
    transfer = static_cast<TransferMode>(mode);
}

void* spargoAllocate(SpargoExecution* execution, std::int64_t bytes) {
  require(bytes >= 0, "a memref has a negative size, or one past 2^63 bytes");
  return execution->hold(Buffer::create(std::max<std::int64_t>(bytes, 1)));
}

void spargoFree(SpargoExecution* execution, void* memory) { execution->letGo(memory); }

void spargoRetain(SpargoExecution*, SpargoHandle* tensor) { SpargoExecution::retain(tensor); }

void spargoRelease(SpargoExecution* execution, SpargoHandle* consumed) {
  execution->release(consumed);
}
