#include "runtime/core/tensor.h"

#include <atomic>
#include <utility>

#include "runtime/core/capture.h"

namespace spargo {
namespace {

BufferRef valuesFor(ElementType type, std::int64_t count, BufferRef given) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, sizeOf(type), &bytes))
    fail(ErrorKind::OutOfMemory, count, " values of type ", type, " do not fit in memory");
  if (!given)
    return Buffer::create(bytes);
  require(given->bytes() == bytes, count, " values of type ", type, " take ", bytes,
          " bytes, but the array has ", given->bytes());
  return given;
}

}  // namespace

Pattern::Pattern(Shape shape, Format format, std::vector<LevelStorage> levels, std::int64_t entries)
    : shape_(std::move(shape)),
      format_(std::move(format)),
      levels_(std::move(levels)),
      entries_(entries) {
  static std::atomic<std::uint64_t> lastId;
  id_ = ++lastId;
}

Plans& Pattern::plans(Context& context, const Buffer* values) const {
  if (!Capture::underWay())
    return plans_.of(context);
  for (const LevelStorage& level : levels_)
    for (const BufferRef& indices : {level.positions, level.coordinates})
      if (indices && indices->isReplayed())
        Capture::refuse("it plans for a pattern that the graph computes");
  return plans_.of(context, values && !values->isReplayed() ? values->version() : 0);
}

Tensor::Tensor(ElementType type, Shape shape, BufferRef values)
    : type_(type),
      shape_(std::move(shape)),
      values_(valuesFor(type, elementCount(shape_), std::move(values))) {}

Tensor::Tensor(ElementType type, PatternRef pattern, BufferRef values)
    : type_(type),
      pattern_(std::move(pattern)),
      values_(valuesFor(type, pattern_->entries(), std::move(values))) {}

const Format& Tensor::format() const {
  static const Format dense;
  return pattern_ ? pattern_->format() : dense;
}

Tensor Tensor::withValues(ElementType type, BufferRef values) const {
  if (isSparse())
    return {type, pattern_, std::move(values)};
  return {type, shape_, std::move(values)};
}

Buffer& Tensor::ownValues(Context& context, Access access) {
  if (values_.use_count() > 1 || values_->whole())
    values_ =
        access == Access::Overwrite ? Buffer::create(values_->bytes()) : values_->clone(context);
  return *values_;
}

std::string describe(const Tensor& tensor) {
  return concat(tensor.isSparse() ? "sparse " : "", describe(tensor.shape()),
                tensor.rank() == 0 ? " " : "x", tensor.type());
}

}  // namespace spargo
