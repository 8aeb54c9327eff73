// The "Tensors" part of spargo/spargo.h.

#include <cstring>
#include <utility>

#include "runtime/api/handles.h"
#include "runtime/files/files.h"
#include "runtime/ops/dense/weights24.h"
#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/level_build.h"
#include "support/format_names.h"

using namespace spargo;
using namespace spargo::api;

namespace {

/// Where an array of indices, as the API counts them, lies in a pattern.
struct IndexArray {
  std::size_t level;
  BufferRef LevelStorage::* field;
  std::size_t itemBytes;
};

bool isCoordinateList(const Format& format) { return nameOf(format).starts_with("coo"); }

std::vector<IndexArray> indexArraysOf(const Format& format) {
  const auto positionBytes = static_cast<std::size_t>(format.positionBytes);
  const auto coordinateBytes = static_cast<std::size_t>(format.coordinateBytes);
  std::vector<IndexArray> arrays;
  for (std::size_t level = 0; level < format.levels.size(); ++level) {
    if (structure::hasPositions(format.levels[level]) && !isCoordinateList(format))
      arrays.push_back({level, &LevelStorage::positions, positionBytes});
    if (format.levels[level].kind != LevelKind::Dense)
      arrays.push_back({level, &LevelStorage::coordinates, coordinateBytes});
  }
  return arrays;
}

/// The positions of a level with one parent.
BufferRef boundsOf(std::int64_t entries, std::int32_t itemBytes) {
  require(entries <= indexLimit(itemBytes), entries, " entries are too many for indices of ",
          8 * itemBytes, " bits");
  std::vector<std::byte> bounds(2 * static_cast<std::size_t>(itemBytes));
  std::memcpy(&bounds[itemBytes], &entries, itemBytes);
  return Buffer::fromVector(std::move(bounds));
}

std::vector<LevelStorage> copyLevels(Context& context, const Format& format,
                                     std::span<const SpargoSpan> arrays) {
  std::vector<LevelStorage> levels(format.levels.size());
  std::size_t next = 0;
  for (const IndexArray& array : indexArraysOf(format)) {
    levels[array.level].*array.field =
        bufferOver(context, arrays[next], array.itemBytes, concat("array ", next))->clone(context);
    ++next;
  }
  if (isCoordinateList(format)) {
    // Nothing else tells the number of entries.
    for (const SpargoSpan& array : arrays)
      require(array.count == arrays.back().count, "there are ", array.count, " coordinates, but ",
              arrays.back().count, " values");
    levels.front().positions = boundsOf(arrays.back().count, format.positionBytes);
  }
  return levels;
}

BufferRef takeValues(Context& context, const SpargoSpan& values, ElementType element,
                     SpargoSharing sharing) {
  require(sharing <= kSpargoBorrowWritable, "unknown sharing ", static_cast<int>(sharing));
  const BufferRef buffer = bufferOver(context, values, sizeOf(element), "the array of values");
  return sharing == kSpargoCopy ? buffer->clone(context) : buffer;
}

SpargoTensor* hold(Tensor tensor, SpargoElement element, const SpargoSpan& values,
                   SpargoSharing sharing) {
  if (sharing == kSpargoCopy)
    return new SpargoTensor(std::move(tensor), isUnsigned(element));
  return new SpargoTensor(std::move(tensor), isUnsigned(element),
                          {{values, sharing == kSpargoBorrowWritable}});
}

Tensor createSparse(Context& context, ElementType element, Shape shape, Format format,
                    std::span<const SpargoSpan> arrays, const BufferRef& values) {
  std::vector<LevelStorage> levels = copyLevels(context, format, arrays);
  return assemble(context, element, std::move(shape), std::move(format), std::move(levels), values);
}

struct StoredArray {
  BufferRef buffer;
  std::size_t itemBytes;

  std::int64_t count() const { return buffer ? buffer->bytes() / itemBytes : 0; }
};

StoredArray arrayOf(const Tensor& tensor, std::int32_t number) {
  const std::vector<IndexArray> indices = indexArraysOf(tensor.format());
  require(number >= 0 && number <= std::ssize(indices), "the tensor's arrays are 0 to ",
          indices.size(), ", so there is no array ", number);
  if (number == std::ssize(indices))
    return {tensor.values(), sizeOf(tensor.type())};
  const IndexArray& array = indices[number];
  return {tensor.pattern()->levels()[array.level].*array.field, array.itemBytes};
}

void copyOut(Context& context, Buffer& from, const SpargoSpan& to) {
  if (to.memory == kSpargoHost || context.device().sharesHostMemory()) {
    if (const void* source = from.host(Access::Read); source != to.data)
      std::memmove(to.data, source, from.bytes());
    return;
  }
  const DevicePtr target{reinterpret_cast<std::uintptr_t>(to.data)};
  if (const DevicePtr source = from.device(context, Access::Read); source != target)
    context.queue().copy(target, source, from.bytes());
}

}  // namespace

SpargoStatus spargoTensorCreate(SpargoContext* context, const SpargoTensorType* type,
                                const SpargoSpan* arrays, int32_t arrayCount, SpargoSharing sharing,
                                SpargoTensor** tensor) {
  return guarded([&] {
    Context& entered = enter(context);
    given(tensor, "tensor");
    const ElementType element = elementOf(given(type, "type")->element);
    Shape shape = shapeOf(*type);
    Format format = parseFormat(formatNameOf(*type), shape.size());
    const auto needed = std::ssize(indexArraysOf(format)) + 1;
    require(arrayCount == needed, "the format ", formatNameOf(*type), " has ", needed,
            needed == 1 ? " array" : " arrays", ", but ", arrayCount, " were given");
    const std::span all(given(arrays, "arrays"), arrayCount);
    const BufferRef values = takeValues(entered, all.back(), element, sharing);
    Tensor made = format.isDense() ? Tensor(element, std::move(shape), values)
                                   : createSparse(entered, element, std::move(shape),
                                                  std::move(format), all, values);
    require(sharing == kSpargoCopy || made.values() == values || values->bytes() == 0,
            "values can be borrowed only with sorted coordinates, none twice and none to spare");
    *tensor = hold(std::move(made), type->element, all.back(), sharing);
  });
}

SpargoStatus spargoTensorWithValues(SpargoContext* context, const SpargoTensor* tensor,
                                    SpargoElement element, const SpargoSpan* values,
                                    SpargoSharing sharing, SpargoTensor** result) {
  return guarded([&] {
    given(result, "result");
    const Tensor& old = given(tensor, "tensor")->outline();
    const ElementType type = elementOf(element);
    const BufferRef buffer = takeValues(enter(context), *given(values, "values"), type, sharing);
    *result = hold(old.withValues(type, buffer), element, *values, sharing);
  });
}

void spargoTensorDestroy(SpargoTensor* tensor) {
  guarded([&] { delete tensor; });
}

SpargoStatus spargoTensorType(const SpargoTensor* tensor, SpargoTensorType* type) {
  return guarded([&] {
    const Tensor& outline = given(tensor, "tensor")->outline();
    *given(type, "type") =
        publicType(outline.type(), outline.shape(), nameOf(outline.format()), tensor->isUnsigned());
  });
}

int32_t spargoTensorArrayCount(const SpargoTensor* tensor) {
  std::int32_t count = 0;
  guarded([&] { count = indexArraysOf(given(tensor, "tensor")->outline().format()).size() + 1; });
  return count;
}

SpargoStatus spargoTensorArrayLength(const SpargoTensor* tensor, int32_t array, int64_t* count) {
  return guarded(
      [&] { *given(count, "count") = arrayOf(given(tensor, "tensor")->outline(), array).count(); });
}

SpargoStatus spargoTensorCopyOut(SpargoContext* context, const SpargoTensor* tensor, int32_t array,
                                 const SpargoSpan* to) {
  return guarded([&] {
    Context& entered = enter(context);
    const StoredArray from = arrayOf(given(tensor, "tensor")->view(entered), array);
    require(given(to, "to")->count >= from.count(), "array ", array, " has ", from.count(),
            " items, but there is room for ", to->count);
    if (from.count() == 0)
      return;
    given(to->data, "to->data");
    copyOut(entered, *from.buffer, *to);
  });
}

SpargoStatus spargoTensorExpose(SpargoContext* context, SpargoTensor* tensor, SpargoMemory memory,
                                void** data) {
  return guarded([&] {
    Context& entered = enter(context);
    given(data, "data");
    if (const auto& loan = given(tensor, "tensor")->loan()) {
      require(loan->values.memory == memory || entered.device().sharesHostMemory(),
              "the tensor borrows its values on the ", memory == kSpargoHost ? "device" : "host");
      *data = loan->values.data;
      return;
    }
    const BufferRef& values = tensor->outline().values();
    const BufferRef own = values.use_count() == 1 ? values : values->clone(entered);
    void* address = memory == kSpargoHost ? own->host(Access::Update)
                                          : reinterpret_cast<void*>(own->expose(entered).bits);
    const SpargoSpan span{address, tensor->outline().valueCount(), memory};
    *tensor =
        SpargoTensor(tensor->outline(), tensor->isUnsigned(), {{span, /*writable=*/false, own}});
    *data = address;
  });
}

SpargoStatus spargoTensorIsFixed(SpargoContext* context, const SpargoTensor* tensor, int* isFixed) {
  return guarded([&] {
    if (context != nullptr)
      enter(context);
    *given(isFixed, "isFixed") = given(tensor, "tensor")->isFixed() ? 1 : 0;
  });
}

SpargoStatus spargoTensorConvert(SpargoContext* context, const SpargoTensor* tensor,
                                 const char* format, SpargoTensor** result) {
  return guarded([&] {
    Context& entered = enter(context);
    given(result, "result");
    const Format wanted =
        parseFormat(given(format, "format"), given(tensor, "tensor")->outline().rank());
    *result =
        new SpargoTensor(convert(entered, tensor->snapshot(entered), wanted), tensor->isUnsigned());
  });
}

SpargoStatus spargoTensorPrune24(SpargoContext* context, const SpargoTensor* matrix,
                                 SpargoTensor** result) {
  return guarded([&] {
    Context& entered = enter(context);
    given(result, "result");
    if (given(matrix, "matrix")->isUnsigned())
      fail(ErrorKind::Unsupported,
           "cannot prune unsigned integers to 2:4; cast them to a signed or floating-point type "
           "first");
    *result = new SpargoTensor(pruneTo24(entered, matrix->snapshot(entered)));
  });
}

SpargoStatus spargoTensorRead(const char* path, SpargoTensor** tensor) {
  return spargoTensorReadAs(path, "auto", "auto", tensor);
}

SpargoStatus spargoTensorReadAs(const char* path, const char* kind, const char* base,
                                SpargoTensor** tensor) {
  return guarded([&] {
    given(tensor, "tensor");
    const FileHints hints = {parseChoice<io::FileFormat>("kind", given(kind, "kind")),
                             parseChoice<io::Base>("base", given(base, "base"))};
    FileTensor read = readFileTensor(given(path, "path"), {.hints = hints});
    *tensor = new SpargoTensor(std::move(read.tensor), read.isUnsigned);
  });
}

SpargoStatus spargoTensorWrite(SpargoContext* context, const SpargoTensor* tensor,
                               const char* path) {
  return guarded([&] {
    const Tensor view = given(tensor, "tensor")->view(enter(context));
    writeTensor(given(path, "path"), view, tensor->isUnsigned());
  });
}
