#include "runtime/abi/indexing_operations.h"

#include <algorithm>

#include "runtime/abi/structure_operations.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/folds.h"
#include "runtime/ops/structure/indexing.h"
#include "runtime/ops/structure/listing.h"
#include "runtime/ops/structure/slices.h"
#include "support/abi_types.h"

namespace spargo::abi {
namespace {

using structure::IndexOps;
using structure::Indices;

Shape integersOf(const Numbers& numbers) {
  Shape integers;
  for (const Scalar& number : numbers)
    integers.push_back(number.as<std::int64_t>());
  return integers;
}

Tensor declared(Context& context, const Tensor& tensor, ResultType result) {
  checkShape(tensor, result.type);
  return convert(context, tensor, formatOf(result.type));
}

Tensor vectorOf(const IndexOps& ops, const Indices& indices, std::int32_t bytes) {
  return {bytes == 8 ? ElementType::I64 : ElementType::I32,
          {indices.count},
          ops.stored(indices, bytes).buffer};
}

}  // namespace

Tensor runSlice(Context& context, const Tensor& source, const Numbers& offsets,
                const Numbers& sizes, const Numbers& strides, bool borrows, ResultType result) {
  const Slice part{integersOf(offsets), integersOf(sizes), integersOf(strides)};
  return declared(context, slice(context, source, part, formatOf(result.type), borrows), result);
}

Tensor runInsertSlice(Context& context, const Tensor& source, Tensor destination,
                      const Numbers& offsets, const Numbers& strides, ResultType result) {
  return declared(context,
                  insertSlice(context, source, std::move(destination), integersOf(offsets),
                              integersOf(strides)),
                  result);
}

Tensor runConcatenate(Context& context, const Tensors& parts, std::int32_t dimension,
                      ResultType result) {
  return declared(context, concatenate(context, parts, dimension, formatOf(result.type)), result);
}

Tensor runReshape(Context& context, const Tensor& source, const Numbers& sizes, ResultType result) {
  return declared(context, reshape(context, source, integersOf(sizes), formatOf(result.type)),
                  result);
}

Tensor runGather(Context& context, const Tensor& source, const Tensors& indices,
                 std::int32_t dimension, bool wraps, ResultType result) {
  const Indexing indexing{indices, static_cast<std::size_t>(dimension), wraps};
  return declared(context, gather(context, source, indexing, formatOf(result.type)), result);
}

Tensor runScatter(Context& context, const Tensor& source, Tensor destination,
                  const Tensors& indices, std::int32_t dimension, bool wraps, Fold fold,
                  bool isUnsigned, ResultType result) {
  const Indexing indexing{indices, static_cast<std::size_t>(dimension), wraps};
  return declared(context,
                  scatter(context, source, std::move(destination), indexing, {fold, isUnsigned}),
                  result);
}

Tensor runFromEntries(Context& context, const Tensor& values, const Tensors& coordinates,
                      const Numbers& sizes, Fold fold, bool isUnsigned, ResultType result) {
  return declared(context,
                  buildFromEntries(context, values, coordinates, integersOf(sizes),
                                   formatOf(result.type), {fold, isUnsigned}),
                  result);
}

Tensors runEntries(Context& context, const Tensor& source, bool onHost, ResultType first) {
  if (onHost) {
    Context host(openDevice("cpu"));
    return runEntries(host, source, false, first);
  }
  const IndexOps ops(context);
  const structure::Listing listing = structure::listEntries(ops, source);
  Tensors vectors;
  for (std::size_t d = 0; d < source.rank(); ++d) {
    const std::int32_t bytes = sizeOf(elementOf(first.type));
    require(source.size(d) - 1 <= indexLimit(bytes) ||
                !ops.findOutside(listing.coordinates[d], indexLimit(bytes)),
            "the coordinates of ", spargo::describe(source), " do not fit in 32 bits");
    vectors.push_back(vectorOf(ops, listing.coordinates[d], bytes));
  }
  vectors.emplace_back(source.type(), Shape{listing.count}, listing.values);
  return vectors;
}

Tensor runStoredArray(Context& context, const Tensor& source, std::optional<std::int32_t> level,
                      bool positions) {
  if (!level)
    return {source.type(), {source.valueCount()}, source.values()};
  const Format& format = source.format();
  require(*level >= 0 && *level < std::ssize(format.levels), spargo::describe(source),
          " has no level ", *level);
  const LevelStorage& arrays = source.pattern()->levels()[*level];
  const Indices indices = positions ? Indices::over(arrays.positions, format.positionBytes)
                                    : Indices::over(arrays.coordinates, format.coordinateBytes);
  return vectorOf(IndexOps(context), indices, std::max(indices.bytes, 4));
}

Tensor runWithValues(Context& /*context*/, const Tensor& values, const Tensor& like) {
  require(values.valueCount() == like.valueCount(), spargo::describe(like), " stores ",
          like.valueCount(), " values, but got ", values.valueCount());
  return like.withValues(values.type(), values.values());
}

Tensor runScan(Context& context, const Tensor& source, std::int32_t dimension, Fold fold,
               bool isUnsigned) {
  const auto slabs = structure::Slabs::of(source.shape(), dimension);
  return source.withValues(source.type(),
                           structure::scan(IndexOps(context), source.type(), source.values(), slabs,
                                           {fold, isUnsigned}));
}

}  // namespace spargo::abi
