#include <vector>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/groups.h"
#include "runtime/ops/structure/listing.h"
#include "runtime/ops/structure/slices.h"
#include "runtime/ops/structure/windows.h"

namespace spargo {

using namespace structure;

namespace {

Shape joinedShape(std::span<const Tensor> parts, std::size_t dimension) {
  Shape shape = parts[0].shape();
  for (const Tensor& part : parts.subspan(1)) {
    Shape own = part.shape();
    own[dimension] = shape[dimension];
    require(own == shape, "cannot concatenate ", describe(parts[0]), " and ", describe(part),
            " along dimension ", dimension);
    require(!__builtin_add_overflow(shape[dimension], part.size(dimension), &shape[dimension]),
            "a concatenation must be shorter than 2^63");
  }
  return shape;
}

Tensor concatenateElements(const IndexOps& ops, std::span<const Tensor> parts,
                           std::size_t dimension, const Shape& shape) {
  Context& context = ops.context();
  Tensor result(parts[0].type(), shape);
  const DevicePtr out = result.values()->device(context, Access::Overwrite);
  Window window{0, rowMajorStrides(shape)};
  for (const Tensor& part : parts) {
    writeWindow(ops, out, window, convert(context, part, Format::dense()));
    window.start += part.size(dimension) * window.strides[dimension];
  }
  return result;
}

}  // namespace

Tensor concatenate(Context& context, std::span<const Tensor> parts, std::size_t dimension,
                   const Format& format) {
  const Shape shape = joinedShape(parts, dimension);
  const IndexOps ops(context);
  if (format.isDense())
    return concatenateElements(ops, parts, dimension, shape);
  if (isGrouped(format)) {
    std::vector<Tensor> grouped;
    grouped.reserve(parts.size());
    for (const Tensor& part : parts)
      grouped.push_back(part.format().levels == format.levels
                            ? part
                            : convert(context, withoutPadding(ops, part), {format.levels, 8, 8}));
    return concatenateGroups(ops, grouped, dimension, shape, format);
  }
  std::vector<Listing> listings;
  for (std::int64_t start = 0; const Tensor& part : parts) {
    Indices& along = listings.emplace_back(listSparsely(ops, part)).coordinates[dimension];
    along = ops.add({along}, start, shape[dimension]);
    start += part.size(dimension);
  }
  return joinListings(ops, listings, parts[0].type(), shape, format);
}

}  // namespace spargo
