#include "runtime/ops/structure/order.h"

#include "runtime/ops/structure/value_map.h"

namespace spargo {

using namespace structure;

namespace {

ValueArray valuesOf(Context& context, const Tensor& tensor) {
  return {tensor.values()->device(context, Access::Read), tensor.type()};
}

int keyBits(ElementType type, step::KeyPart part) {
  if (isComplex(type))
    return part == step::KeyPart::HasNan ? 1 : 64;
  return 8 * sizeOf(isInteger(type) ? type : sumType(type));
}

}  // namespace

std::pair<Tensor, Tensor> sort(Context& context, const Tensor& tensor, bool descending,
                               bool isUnsigned) {
  const IndexOps ops(context);
  const ElementType type = tensor.type();
  const std::int64_t count = tensor.valueCount(), length = tensor.shape().back();
  Indices order = Indices::iota(count);
  for (const auto part : {step::KeyPart::Imaginary, step::KeyPart::Real, step::KeyPart::HasNan}) {
    if (!isComplex(type) && part != step::KeyPart::Real)
      continue;
    const int bits = keyBits(type, part);
    const Indices keys = Indices::create(count, bits > 32 ? 8 : 4);
    ops.forEach(count, step::OrderKey{ops.write(keys), valuesOf(context, tensor), ops.read(order),
                                      part, isUnsigned, descending});
    order = ops.sortByBits(keys, bits, order).payload;
  }
  // All lines were sorted as one. A stable sort by their numbers parts them again.
  if (count > length)
    order = ops.sort(ops.digit(order, length, 0), count / length, order).payload;
  Tensor sorted(type, tensor.shape(), takeValues(ops, type, tensor.values(), order));
  if (count > length)
    order = ops.digit(order, 1, length);
  return {std::move(sorted), Tensor(ElementType::I64, tensor.shape(), ops.stored(order, 8).buffer)};
}

Tensor search(Context& context, const Tensor& sorted, const Tensor& needles, bool right,
              bool isUnsigned) {
  const IndexOps ops(context);
  const Indices places = Indices::create(needles.valueCount(), 8);
  ops.forEach(places.count,
              step::Search{ops.write(places), valuesOf(context, sorted), valuesOf(context, needles),
                           sorted.valueCount(), isUnsigned, right});
  return {ElementType::I64, needles.shape(), places.buffer};
}

}  // namespace spargo
