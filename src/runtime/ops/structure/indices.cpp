#include "runtime/ops/structure/indices.h"

#include <algorithm>
#include <bit>

#include "support/format.h"

namespace spargo::structure {

std::size_t arrayBytes(std::int64_t count, std::size_t elementBytes) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, elementBytes, &bytes))
    fail(ErrorKind::OutOfMemory, "an array of ", count, " elements is larger than any memory");
  return bytes;
}

void requireFewLevels(std::size_t levels) {
  if (levels > kMaxLevels)
    fail(ErrorKind::Unsupported, "a tensor to convert may have ", kMaxLevels,
         " levels at most, but this one has ", levels);
}

Indices Indices::create(std::int64_t count, std::int32_t bytes) {
  return {Buffer::create(arrayBytes(count, bytes)), bytes, count};
}

Indices Indices::over(const BufferRef& buffer, std::int32_t bytes) {
  if (!buffer)
    return create(0, bytes);
  return {buffer, bytes, static_cast<std::int64_t>(buffer->bytes() / bytes)};
}

std::int32_t IndexOps::widthFor(std::int64_t largest) const {
  return largest > indexLimit(4) || context_.options().wideIndices ? 8 : 4;
}

IndexArray IndexOps::read(const Indices& indices) const {
  if (indices.isIota())
    return {};
  return {indices.buffer->device(context_, Access::Read), indices.bytes};
}

IndexArray IndexOps::write(const Indices& indices) const {
  return {indices.buffer->device(context_, Access::Overwrite), indices.bytes};
}

std::int64_t IndexOps::at(const Indices& indices, std::int64_t i) const {
  if (indices.isIota())
    return i;
  const DevicePtr item = read(indices).data.offsetBy(i * indices.bytes);
  switch (indices.bytes) {
  case 1: return context_.readBack<std::uint8_t>(item);
  case 2: return context_.readBack<std::uint16_t>(item);
  case 4: return context_.readBack<std::int32_t>(item);
  default: return context_.readBack<std::int64_t>(item);
  }
}

void IndexOps::forEach(std::int64_t count, const Step& step) const {
  if (count > 0)
    kernels().forEach(context_, count, step);
}

Indices IndexOps::zeros(std::int64_t count) const {
  Indices result = Indices::create(count, 1);
  if (count > 0)
    context_.queue().setBytes(write(result).data, 0, count);
  return result;
}

Indices IndexOps::stored(const Indices& indices, std::int32_t bytes) const {
  if (!indices.isIota() && indices.bytes == bytes &&
      indices.buffer->bytes() == arrayBytes(indices.count, bytes))
    return indices;
  Indices result = Indices::create(indices.count, bytes);
  forEach(result.count, step::Gather{write(result), read(indices), {}});
  return result;
}

Indices IndexOps::gather(const Indices& indices, const Indices& places) const {
  if (indices.isIota())
    return places;
  if (places.isIota())
    return indices.first(places.count);
  Indices result = Indices::create(places.count, indices.bytes);
  forEach(result.count, step::Gather{write(result), read(indices), read(places)});
  return result;
}

Indices IndexOps::digit(const Indices& indices, std::int64_t divisor, std::int64_t modulus) const {
  const bool isBelowModulus = modulus == 0 || (indices.isIota() && indices.count <= modulus);
  if (indices.count == 0 || (divisor == 1 && isBelowModulus))
    return indices;
  const std::int32_t bytes = indices.isIota() ? widthFor(indices.count) : indices.bytes;
  Indices result =
      Indices::create(indices.count, modulus == 0 ? bytes : std::min(bytes, widthFor(modulus - 1)));
  const auto bits = static_cast<std::uint64_t>(divisor);
  forEach(result.count, step::Digit{write(result), read(indices), divisor, modulus,
                                    std::has_single_bit(bits) ? std::countr_zero(bits) : -1});
  return result;
}

Indices IndexOps::add(Term a, Term b, std::int64_t largest) const {
  Indices result = Indices::create(a.indices.count, widthFor(largest));
  forEach(result.count,
          step::Affine{write(result), read(a.indices), read(b.indices), a.scale, b.scale, 0});
  return result;
}

Indices IndexOps::add(Term a, std::int64_t offset, std::int64_t largest) const {
  Indices result = Indices::create(a.indices.count, widthFor(largest));
  forEach(result.count, step::Affine{write(result), read(a.indices), {}, a.scale, 0, offset});
  return result;
}

Indices IndexOps::offsets(const Indices& lengths) const {
  Indices result = Indices::create(lengths.count + 1, 8);
  const IndexArray sums = write(result);
  forEach(lengths.count, step::Gather{sums, read(lengths), {}});
  context_.queue().setBytes(sums.data.offsetBy(lengths.count * sums.bytes), 0, sums.bytes);
  kernels().scan(context_, sums.data, result.count);
  return result;
}

Indices IndexOps::expand(const Indices& starts, std::int64_t count) const {
  Indices result = Indices::create(count, widthFor(starts.count));
  if (count > 0)
    kernels().expand(context_, write(result), count, read(starts), starts.count);
  return result;
}

Indices IndexOps::compress(const Indices& owners, std::int64_t segments) const {
  // An impossible size is refused before 1 is added to it.
  arrayBytes(segments, sizeof(std::int64_t));
  return countBelow(owners, Indices::iota(segments + 1));
}

Indices IndexOps::countBelow(const Indices& items, const Indices& bounds) const {
  Indices result = Indices::create(bounds.count, widthFor(items.count));
  if (result.count > 0)
    kernels().compress(context_, write(result), result.count, read(bounds), read(items),
                       items.count);
  return result;
}

Indices IndexOps::match(const Indices& items, std::int64_t limit, const Indices& needles) const {
  const std::int32_t bytes = widthFor(items.count);
  // A table is faster than searching, where it is no larger than the needles.
  if (limit > 0 && limit <= needles.count) {
    const Indices table = Indices::create(limit, bytes);
    const Indices places = stored(Indices::iota(items.count), bytes);
    const DevicePtr slots = write(table).data;
    context_.queue().setBytes(slots, 0xff, table.buffer->bytes());
    forEach(items.count, step::Move{slots, read(places).data, bytes, read(items), {}});
    return gather(table, needles);
  }
  Indices result = Indices::create(needles.count, bytes);
  forEach(result.count,
          step::Locate{write(result), {}, {}, items.count, 1, {read(items)}, {read(needles)}});
  return result;
}

IndexOps::Sorted IndexOps::sort(const Indices& keys, std::int64_t keyLimit,
                                const Indices& payload) const {
  return sortByBits(keys, std::bit_width<std::uint64_t>(std::max<std::int64_t>(keyLimit, 1) - 1),
                    payload);
}

IndexOps::Sorted IndexOps::sortByBits(const Indices& keys, int bits, const Indices& payload) const {
  if (keys.count == 0 || bits == 0)
    return {keys, payload};
  const bool fitsHalf = bits < 32 || (bits == 32 && keys.bytes == 4);
  const std::int32_t bytes = fitsHalf ? widthFor(keys.count) : 8;
  const Sorted in{stored(keys, bytes), stored(payload, bytes)};
  Sorted out{Indices::create(keys.count, bytes), Indices::create(keys.count, bytes)};
  kernels().sort(context_, {write(out.keys).data, write(out.payload).data},
                 {read(in.keys).data, read(in.payload).data}, keys.count, bits, bytes == 8);
  return out;
}

std::optional<std::int64_t> IndexOps::findFirst(std::int64_t count,
                                                const Predicate& predicate) const {
  return count > 0 ? kernels().findFirst(context_, count, predicate) : std::nullopt;
}

std::optional<std::int64_t> IndexOps::findOutside(const Indices& indices, std::int64_t last) const {
  if (indices.isIota())
    return indices.count - 1 > last ? std::optional(last + 1) : std::nullopt;
  return findFirst(indices.count, step::Outside{read(indices), last});
}

Indices IndexOps::select(std::int64_t count, const Predicate& predicate) const {
  Indices result = Indices::iota(0);
  if (count > 0) {
    kernels().select(context_, count, predicate, [&](std::int64_t found) {
      result = Indices::create(found, widthFor(count));
      return write(result);
    });
  }
  return result.count == count ? Indices::iota(count) : result;
}

Indices IndexOps::selectFound(const Indices& indices) const {
  return select(indices.count, step::Inside{read(indices), INT64_MAX});
}

Predicate IndexOps::compare(std::span<const Indices> keys, int relations) const {
  requireFewLevels(keys.size());
  step::Compare predicate{relations, static_cast<std::int32_t>(keys.size()), {}};
  std::ranges::transform(keys, predicate.keys, [&](const Indices& key) { return read(key); });
  return predicate;
}

}  // namespace spargo::structure
