#include "bench/random_values.h"

#include <algorithm>

#include "bench/generators/generators.h"

namespace spargo::bench {

RandomValues::RandomValues(ElementType type, std::uint64_t seed)
    : type_(type), stored_(Buffer::create(kPeriod * sizeOf(type))), period_(kPeriod) {
  visitType(type, [&]<typename T>() {
    const std::span<T> stored = stored_->write<T>();
    for (std::int64_t i = 0; i < kPeriod; ++i) {
      stored[i] = numericCast<T>(0x1p-52 * (randomBits(seed * kPeriod + i) >> 11) - 1);
      period_[i] = numericCast<double>(stored[i]);
    }
  });
}

BufferRef RandomValues::buffer(Context& context, std::int64_t count) const {
  const std::size_t bytes = count * sizeOf(type_);
  BufferRef buffer = Buffer::create(bytes);
  if (bytes == 0)
    return buffer;
  const DevicePtr values = buffer->device(context, Access::Overwrite);
  Queue& queue = context.queue();
  queue.copy(values, stored_->device(context, Access::Read), std::min(bytes, stored_->bytes()));
  for (std::size_t filled = stored_->bytes(); filled < bytes; filled *= 2)
    queue.copy(values.offsetBy(filled), values, std::min(filled, bytes - filled));
  return buffer;
}

Tensor RandomValues::dense(Context& context, const Shape& shape) const {
  return {type_, shape, buffer(context, elementCount(shape))};
}

Tensor RandomValues::sparse(Context& context, const PatternRef& pattern) const {
  return {type_, pattern, buffer(context, pattern->entries())};
}

const double* RandomValues::gather(std::int64_t first, std::int64_t stride,
                                   std::vector<double>& scratch) const {
  std::int64_t index = first % kPeriod;
  if (stride == 1 && index + std::ssize(scratch) <= kPeriod)
    return &period_[index];
  const std::int64_t step = stride % kPeriod;
  for (double& value : scratch) {
    value = period_[index];
    index += index + step < kPeriod ? step : step - kPeriod;
  }
  return scratch.data();
}

}  // namespace spargo::bench
