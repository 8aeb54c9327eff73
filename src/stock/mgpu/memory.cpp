// Entry points for memory.
#include <algorithm>
#include <cstdlib>

#include "runtime/core/host_memory.h"
#include "stock/helpers/memref.h"
#include "stock/mgpu/arrays.h"
#include "stock/mgpu/interface.h"
#include "stock/mgpu/library.h"
#include "support/format.h"

using namespace spargo;
using namespace spargo::mgpu;

namespace {

Allocation allocateShared(Device& device, std::size_t bytes) {
  Allocation allocation = {.bytes = bytes, .host = {allocateHost(bytes), std::free}};
  if (allocation.host)
    allocation.mapping = device.mapHost(allocation.host.get(), bytes);
  if (!allocation.mapping)
    fail(ErrorKind::OutOfMemory, "cannot share ", bytes, " bytes of host memory with the device");
  return allocation;
}

/// Repeats the low `width` bytes of `value`.
void fill(Context& context, void* to, std::uint32_t value, std::int64_t width, std::size_t count) {
  const std::size_t bytes = elementCount({static_cast<std::int64_t>(count), width});
  if (bytes == 0)
    return;
  Library::current().allocations().requireRange(to, bytes);
  const DevicePtr start = devicePtr(to);
  if (value == 0) {
    context.queue().setBytes(start, 0, bytes);
    return;
  }
  for (std::int64_t byte = 0; byte < width; ++byte)
    context.queue().setBytes(start.offsetBy(byte), value >> (8 * byte), 1);
  for (std::size_t done = width; done < bytes; done *= 2)
    context.queue().copy(start.offsetBy(done), start, std::min(done, bytes - done));
}

void registerHost(const char* call, void* memory, std::size_t bytes) {
  onStream(call, nullptr, [&](Context& context) {
    if (!Library::current().allocations().registerHost(context.device(), memory, bytes))
      context.remark(
          "host memory that is read-only or overlaps another registration cannot be registered: "
          "copies from it work, but kernels may fault on it");
  });
}

void synchronizeKernels() {
  for (const auto& stream : Library::current().streamsWithKernels(false))
    stream->queue->synchronize();
}

void unregisterHost(const char* call, void* memory) {
  guarded(call, [&] {
    synchronizeKernels();
    Library::current().allocations().unregisterHost(memory);
  });
}

std::byte* startOf(const Memref& memref, std::int64_t elementBytes) {
  return memref.data + memref.offset * elementBytes;
}

}  // namespace

void* mgpuMemAlloc(uint64_t bytes, void* stream, uint8_t hostShared) {
  void* address = nullptr;
  onStream(__func__, stream, [&](Context& context) {
    if (bytes == 0)
      return;
    Allocation allocation = hostShared ? allocateShared(context.device(), bytes)
                                       : Allocation{bytes, context.allocate(bytes)};
    address =
        hostShared ? allocation.host.get() : reinterpret_cast<void*>(allocation.device.get().bits);
    Library::current().allocations().add(address, std::move(allocation));
  });
  return address;
}

void mgpuMemFree(void* memory, void* stream) {
  if (!memory)
    return;
  onStream(__func__, stream, [&](Context& context) {
    const Allocation allocation = Library::current().allocations().remove(memory);
    // MLIR frees a kernel's inputs on streams that do not wait for the kernel.
    auto users = Library::current().streamsWithKernels(stream == nullptr);
    users.push_back(context.stream());
    for (const auto& user : users) {
      if (allocation.host)
        user->queue->synchronize();
      else
        allocation.device.stream()->waitFor(*user);
    }
  });
}

void mgpuMemcpy(void* to, const void* from, size_t bytes, void* stream) {
  onStream(__func__, stream, [&](Context& context) { copyArray(context, to, from, bytes); });
}

void mgpuMemset16(void* to, uint16_t value, size_t count, void* stream) {
  onStream(__func__, stream, [&](Context& context) { fill(context, to, value, 2, count); });
}

void mgpuMemset32(void* to, uint32_t value, size_t count, void* stream) {
  onStream(__func__, stream, [&](Context& context) { fill(context, to, value, 4, count); });
}

void mgpuMemHostRegister(void* memory, uint64_t bytes) { registerHost(__func__, memory, bytes); }

void mgpuMemHostUnregister(void* memory) { unregisterHost(__func__, memory); }

void mgpuMemHostRegisterMemRef(int64_t rank, const void* descriptor, int64_t elementBytes) {
  const Memref memref(rank, descriptor);
  std::int64_t elements = 1;
  for (std::int64_t dimension = 0; dimension < rank; ++dimension)
    elements += (memref.sizes[dimension] - 1) * memref.strides[dimension];
  const bool empty = std::ranges::count(memref.sizes, 0) > 0;
  registerHost(__func__, startOf(memref, elementBytes), empty ? 0 : elements * elementBytes);
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const void* descriptor, int64_t elementBytes) {
  unregisterHost(__func__, startOf({rank, descriptor}, elementBytes));
}
