// The "Storage" part of spargo/abi.h.

#include <span>
#include <utility>

#include "runtime/abi/execution.h"
#include "runtime/abi/mlir_layout.h"
#include "runtime/ops/structure/assemble.h"
#include "support/abi_types.h"

using namespace spargo;

namespace {

Shape shapeFromLevels(const SpargoType& type, const std::int64_t* levelSizes) {
  if (type.levelCount == 0)
    return {levelSizes, levelSizes + type.rank};
  Shape shape(type.rank, 1);
  for (const SpargoLevel& level : std::span(type.levels, type.levelCount))
    shape[level.dimension] *= *levelSizes++;
  return shape;
}

BufferRef adoptArray(SpargoExecution& execution, void* data, std::size_t bytes) {
  BufferRef whole = execution.letGo(data);
  if (!whole)
    return Buffer::copyOfHost(data, bytes);
  return whole->bytes() == bytes ? whole : Buffer::overHost(data, bytes, whole);
}

}  // namespace

void spargoView(SpargoExecution* execution, SpargoHandle* tensor, std::int32_t arrayNumber,
                std::int32_t flags, SpargoArray* view) {
  const bool writable = (flags & kSpargoViewWritable) != 0;
  const BufferRef& array = tensor->array(execution->context, arrayNumber, writable);
  if (flags & kSpargoViewPinned)
    execution->pin(array);
  const Tensor& outline = tensor->outline();
  const std::size_t item = outline.isSparse()
                               ? abi::itemSizes(outline.type(), outline.format()).at(arrayNumber)
                               : sizeOf(outline.type());
  *view = {array->host(Access::Read), static_cast<std::int64_t>(array->bytes() / item)};
}

SpargoHandle* spargoUpdate(SpargoExecution* execution, SpargoHandle* consumed, SpargoArray* view) {
  SpargoHandle* handle = execution->unshare(consumed);
  Tensor& tensor = handle->current(execution->context);
  *view = {tensor.ownValues(execution->context, Access::Update).host(Access::Update),
           tensor.valueCount()};
  return handle;
}

SpargoHandle* spargoInsert(SpargoExecution* execution, SpargoHandle* consumed,
                           const std::int64_t* indices, const void* value) {
  SpargoHandle* handle = execution->unshare(consumed);
  handle->insert(indices, value);
  return handle;
}

SpargoHandle* spargoAssemble(SpargoExecution* execution, const SpargoType* type,
                             SpargoHandle* const* arrays) {
  const Format format = abi::formatOf(*type);
  std::vector<BufferRef> buffers(abi::itemSizes(abi::elementOf(*type), format).size());
  for (BufferRef& buffer : buffers)
    buffer = execution->borrow(*arrays++).values();
  return execution->box(abi::fromMlirLayout(execution->context, abi::elementOf(*type),
                                            abi::shapeOf(*type), format, buffers));
}

std::int64_t spargoBeginHostKernel(SpargoExecution* execution) { return execution->holdCount(); }

void spargoEndHostKernel(SpargoExecution* execution, std::int64_t mark) {
  execution->letGoSince(mark);
}

void spargoUnpack(SpargoExecution* execution, SpargoHandle* consumed, SpargoArray* arrays) {
  std::vector<BufferRef> buffers;
  std::vector<std::size_t> items;
  {
    const Tensor tensor = execution->take(consumed);
    buffers = abi::toMlirLayout(tensor);
    items = abi::itemSizes(tensor.type(), tensor.format());
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const BufferRef own = buffers[i].use_count() == 1 ? buffers[i] : abi::hostCopy(*buffers[i]);
    arrays[i] = {execution->hold(own), static_cast<std::int64_t>(own->bytes() / items[i])};
  }
}

SpargoHandle* spargoAdopt(SpargoExecution* execution, const SpargoType* type,
                          const std::int64_t* levelSizes, const SpargoArray* arrays) {
  const Format format = abi::formatOf(*type);
  std::vector<BufferRef> buffers;
  for (const std::size_t item : abi::itemSizes(abi::elementOf(*type), format)) {
    buffers.push_back(adoptArray(*execution, arrays->data, arrays->count * item));
    ++arrays;
  }
  return execution->box(abi::fromMlirLayout(execution->context, abi::elementOf(*type),
                                            shapeFromLevels(*type, levelSizes), format, buffers));
}
