#include "runtime/api/handles.h"

#include <utility>

#include "runtime/core/capture.h"

namespace spargo::api {
namespace {

/// Kernels load this many bytes at a time.
constexpr std::uintptr_t kAlignment = 16;

}  // namespace

Context& enter(SpargoContext* context) {
  Visit::current()->enter(given(context, "context")->context);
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

}  // namespace spargo::api

using namespace spargo;

SpargoTensor::SpargoTensor(Tensor tensor, bool isUnsigned, std::optional<Loan> loan)
    : tensor_(loan ? tensor.withValues(tensor.type(), nullptr) : std::move(tensor)),
      isUnsigned_(isUnsigned),
      loan_(std::move(loan)) {
  if (Capture* capture = Capture::underWay()) {
    makersId_ = capture->id();
    capture->keep(token_);
  }
}

bool SpargoTensor::isFixed() const {
  const Capture* capture = Capture::underWay();
  return !loan_ && (capture ? capture->id() != makersId_ : token_.use_count() > 1);
}

Tensor SpargoTensor::view(Context& context) const {
  if (!loan_) {
    keepForGraph(token_);
    return tensor_;
  }
  // This orders its release after the call, and lets a captured graph keep it.
  if (loan_->keeper)
    loan_->keeper->noteUse(context);
  BufferRef values = api::bufferOver(context, loan_->values, sizeOf(tensor_.type()), "the values");
  if (reinterpret_cast<std::uintptr_t>(loan_->values.data) % api::kAlignment != 0)
    values = values->clone(context);
  return tensor_.withValues(tensor_.type(), std::move(values));
}

Tensor SpargoTensor::snapshot(Context& context) const {
  return loan_ ? tensor_.withValues(tensor_.type(), view(context).values()->clone(context))
               : view(context);
}
