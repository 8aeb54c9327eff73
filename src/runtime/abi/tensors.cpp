// The "Tensors" part of spargo/abi.h.

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/abi/execution.h"
#include "runtime/abi/structure_operations.h"
#include "runtime/files/files.h"
#include "runtime/ops/structure/assemble.h"
#include "support/abi_types.h"

using namespace spargo;
using spargo::abi::elementOf;
using spargo::abi::formatOf;
using spargo::abi::shapeOf;

namespace {

std::int64_t sizeAt(const Shape& sizes, std::int64_t number, const char* what) {
  require(number >= 0 && number < std::ssize(sizes), "there is no ", what, " ", number,
          " in a tensor that has ", sizes.size());
  return sizes[number];
}

}  // namespace

SpargoHandle* spargoEmpty(SpargoExecution* execution, const SpargoType* type,
                          const std::int64_t* sizes) {
  const Shape shape(sizes, sizes + type->rank);
  return execution->box(type->levelCount == 0
                            ? Tensor(elementOf(*type), shape)
                            : zeros(execution->context, elementOf(*type), shape, formatOf(*type)));
}

SpargoHandle* spargoConstant(SpargoExecution* execution, const SpargoType* type, const void* values,
                             std::int32_t isSplat) {
  const std::span item(static_cast<const char*>(values), sizeOf(elementOf(*type)));
  if (isSplat && std::ranges::count(item, 0) == std::ssize(item))
    return execution->box(
        zeros(execution->context, elementOf(*type), shapeOf(*type), formatOf(*type)));

  const Tensor dense(elementOf(*type), shapeOf(*type));
  const auto bytes = dense.values()->write<char>();
  const std::size_t step = isSplat ? item.size() : bytes.size();
  for (std::size_t done = 0; done < bytes.size(); done += step)
    std::memcpy(&bytes[done], values, step);
  return execution->box(abi::runConvert(execution->context, dense, {*type}));
}

SpargoHandle* spargoSparseConstant(SpargoExecution* execution, const SpargoType* type,
                                   std::int64_t count, const std::int64_t* coordinates,
                                   const void* values) {
  EntryList entries{shapeOf(*type),
                    {},
                    elementOf(*type),
                    Buffer::copyOfHost(values, count * sizeOf(elementOf(*type)))};
  entries.coordinates.resize(type->rank);
  for (std::int64_t i = 0; i < count * type->rank; ++i)
    entries.coordinates[i % type->rank].push_back(coordinates[i]);
  return execution->box(fromEntries(std::move(entries), formatOf(*type)));
}

std::int64_t spargoRank(SpargoExecution*, SpargoHandle* tensor) {
  return std::ssize(tensor->outline().shape());
}

std::int64_t spargoSize(SpargoExecution*, SpargoHandle* tensor, std::int64_t dimension) {
  return sizeAt(tensor->outline().shape(), dimension, "dimension");
}

std::int64_t spargoLevelSize(SpargoExecution*, SpargoHandle* tensor, std::int64_t level) {
  return sizeAt(tensor->outline().format().levelSizes(tensor->outline().shape()), level, "level");
}

std::int64_t spargoEntryCount(SpargoExecution* execution, SpargoHandle* tensor) {
  return execution->borrow(tensor).valueCount();
}

void spargoCheckShape(SpargoExecution*, SpargoHandle* tensor, const SpargoType* type) {
  abi::checkShape(tensor->outline(), *type);
}

SpargoHandle* spargoReshape(SpargoExecution* execution, SpargoHandle* dense, std::int32_t rank,
                            const std::int64_t* sizes) {
  const Tensor& source = execution->borrow(dense);
  const Shape shape(sizes, sizes + rank);
  if (elementCount(shape) != source.valueCount())
    fail(ErrorKind::InvalidInput, "cannot reshape ", describe(source), " to ", describe(shape));
  return execution->box({source.type(), shape, source.values()});
}

SpargoHandle* spargoReadFile(SpargoExecution* execution, const char* path, const SpargoType* type) {
  require(path != nullptr, "sparse_tensor.new was given no file name");
  return execution->box(readTensor(path, {elementOf(*type), shapeOf(*type), formatOf(*type)}));
}

void spargoWriteFile(SpargoExecution* execution, const char* path, SpargoHandle* tensor) {
  require(path != nullptr, "sparse_tensor.out was given no file name");
  writeTensorAsMlir(path, execution->borrow(tensor));
}
