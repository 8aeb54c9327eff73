#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>
#include <unordered_set>

#include "runtime/abi/handle.h"
#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "spargo/abi.h"

/// One call of a compiled function. It owns all that the call holds, so a failure leaks nothing.
struct SpargoExecution {
public:
  explicit SpargoExecution(spargo::Context& context)
      : context(context), callersTransfer_(context.options().transfer) {}
  SpargoExecution(const SpargoExecution&) = delete;
  SpargoExecution& operator=(const SpargoExecution&) = delete;
  ~SpargoExecution() { context.options().transfer = callersTransfer_; }

  /// A new handle with one reference.
  SpargoHandle* box(spargo::Tensor tensor);
  const spargo::Tensor& borrow(SpargoHandle* handle) { return handle->current(context); }
  /// Consumes a reference. The last one gives the tensor itself, so an operation can work in place.
  spargo::Tensor take(SpargoHandle* handle);
  /// Consumes a reference, and gives a handle to the same contents that nobody else sees.
  SpargoHandle* unshare(SpargoHandle* handle);
  static void retain(SpargoHandle* handle) { ++handle->references_; }
  void release(SpargoHandle* handle);
  /// The bytes of the values of all live handles.
  std::int64_t heldBytes() const;

  /// Keeps a buffer for host code, under its host address, which is returned.
  void* hold(spargo::BufferRef buffer);
  /// Stops keeping the buffer at this address and returns it, or null if there is none.
  spargo::BufferRef letGo(void* address);
  /// How many buffers have been held so far, and the way to drop those that came after.
  std::int64_t holdCount() const { return holdCount_; }
  void letGoSince(std::int64_t holdCount);
  /// Keeps a buffer to the end.
  void pin(const spargo::BufferRef& buffer) { pinned_.insert(buffer); }

  spargo::Context& context;
  const char* location = nullptr;  ///< Of the op that is running.

private:
  struct Held {
    spargo::BufferRef buffer;
    std::int64_t number;
  };

  const spargo::TransferMode callersTransfer_;
  std::list<SpargoHandle> handles_;
  std::unordered_map<void*, Held> held_;
  std::int64_t holdCount_ = 0;
  std::unordered_set<spargo::BufferRef> pinned_;
};
