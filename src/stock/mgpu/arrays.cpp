#include "stock/mgpu/arrays.h"

#include "stock/mgpu/library.h"

namespace spargo::mgpu {

void copyArray(Context& context, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0)
    return;
  const Allocations& allocations = Library::current().allocations();
  allocations.requireRange(to, bytes);
  allocations.requireRange(from, bytes);
  if (to == from)
    return;

  const bool toDevice = context.device().owns(to);
  const bool fromDevice = context.device().owns(from);
  const TransferMode mode = context.options().transfer;
  Stats& stats = context.stats();
  if (toDevice == fromDevice) {
    context.queue().copy(devicePtr(to), devicePtr(from), bytes);
    if (!toDevice)
      context.queue().synchronize();
  } else if (toDevice) {
    if (const auto done = context.queue().upload(devicePtr(to), from, bytes, mode))
      done->synchronize();
    ++stats.uploads;
    stats.uploadBytes += static_cast<std::int64_t>(bytes);
  } else {
    context.queue().download(to, devicePtr(from), bytes, mode);
    ++stats.downloads;
    stats.downloadBytes += static_cast<std::int64_t>(bytes);
  }
}

BufferRef borrowArray(Context& context, void* address, std::size_t bytes) {
  if (bytes == 0)
    return Buffer::create(0);
  Library::current().allocations().requireRange(address, bytes);
  if (context.device().owns(address))
    return Buffer::overDevice(context, devicePtr(address), bytes, nullptr);
  // Earlier kernels may still be writing host memory, and an upload would not wait for them.
  context.queue().synchronize();
  return Buffer::overHost(address, bytes, nullptr);
}

void storeArray(Context& context, void* to, Buffer& result) {
  const DevicePtr from = result.device(context, Access::Read);
  copyArray(context, to, reinterpret_cast<const void*>(from.bits), result.bytes());
}

}  // namespace spargo::mgpu
