#include "runtime/api/handles.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace spargo::api {
namespace {

/// Kernels load this many bytes at a time.
constexpr std::uintptr_t kAlignment = 16;
constexpr std::size_t kMostDimensions = std::extent_v<decltype(SpargoTensorType::shape)>;
constexpr int kSignedToUnsigned = kSpargoU8 - kSpargoI8;

}  // namespace

Context& enter(SpargoContext* context) {
  given(context, "context")->context.device().activate();
  return context->context;
}

BufferRef bufferOver(Context& context, const SpargoSpan& span, std::size_t itemBytes,
                     std::string_view name) {
  std::size_t bytes = 0;
  require(span.count >= 0 && !__builtin_mul_overflow(span.count, itemBytes, &bytes), name,
          " cannot have ", span.count, " items");
  if (bytes == 0)
    return Buffer::create(0);
  require(span.data != nullptr, name, " has ", span.count, " items, but its address is null");
  if (span.memory == kSpargoHost)
    return Buffer::overHost(span.data, bytes, nullptr);
  require(span.memory == kSpargoDevice, name, " must lie in kSpargoHost or kSpargoDevice");
  return Buffer::overDevice(context, {reinterpret_cast<std::uintptr_t>(span.data)}, bytes, nullptr);
}

ElementType elementOf(SpargoElement element) {
  static_assert(static_cast<int>(ElementType::C64) == kSpargoC64);
  require(element <= kSpargoU64, "unknown element type ", static_cast<int>(element));
  return static_cast<ElementType>(isUnsigned(element) ? element - kSignedToUnsigned : element);
}

Shape shapeOf(const SpargoTensorType& type) {
  require(type.rank >= 0 && static_cast<std::size_t>(type.rank) <= kMostDimensions,
          "a tensor's rank must be from 0 to ", kMostDimensions, ", but is ", type.rank);
  return {type.shape, type.shape + type.rank};
}

std::string_view formatNameOf(const SpargoTensorType& type) {
  return {type.format, strnlen(type.format, sizeof(type.format))};
}

SpargoTensorType publicType(ElementType element, const Shape& shape, std::string_view format,
                            bool isUnsigned) {
  if (shape.size() > kMostDimensions)
    fail(ErrorKind::Unsupported, "the tensor has ", shape.size(), " dimensions; the limit is ",
         kMostDimensions);
  const int number = static_cast<int>(element) + (isUnsigned ? kSignedToUnsigned : 0);
  SpargoTensorType type{static_cast<SpargoElement>(number), static_cast<int>(shape.size())};
  std::ranges::copy(shape, type.shape);
  format.copy(type.format, sizeof(type.format) - 1);
  return type;
}

}  // namespace spargo::api

using namespace spargo;

SpargoTensor::SpargoTensor(Tensor tensor, bool isUnsigned, std::optional<Loan> loan)
    : tensor_(loan ? tensor.withValues(tensor.type(), nullptr) : std::move(tensor)),
      isUnsigned_(isUnsigned),
      loan_(std::move(loan)) {}

Tensor SpargoTensor::view(Context& context) const {
  if (!loan_)
    return tensor_;
  BufferRef values = api::bufferOver(context, loan_->values, sizeOf(tensor_.type()), "the values");
  if (reinterpret_cast<std::uintptr_t>(loan_->values.data) % api::kAlignment != 0)
    values = values->clone(context);
  return tensor_.withValues(tensor_.type(), std::move(values));
}

Tensor SpargoTensor::snapshot(Context& context) const {
  return loan_ ? tensor_.withValues(tensor_.type(), view(context).values()->clone(context))
               : tensor_;
}
