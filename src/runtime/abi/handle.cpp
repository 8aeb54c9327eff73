#include "runtime/abi/handle.h"

#include "runtime/abi/mlir_layout.h"

using namespace spargo;

BufferRef spargo::abi::hostCopy(Buffer& buffer) {
  return Buffer::copyOfHost(buffer.host(Access::Read), buffer.bytes());
}

const BufferRef& SpargoHandle::array(Context& context, std::size_t number, bool writable) {
  if (!tensor_.isSparse())
    return tensor_.values();
  if (arrays_.empty()) {
    arrays_ = abi::toMlirLayout(current(context));
    exposed_.assign(arrays_.size(), false);
  }
  if (writable && !exposed_.at(number)) {
    // Earlier views keep the array they were given.
    arrays_.push_back(std::exchange(arrays_[number], abi::hostCopy(*arrays_[number])));
    exposed_[number] = true;
    (number + 1 == exposed_.size() ? valuesExposed_ : patternExposed_) = true;
  }
  return arrays_.at(number);
}

void SpargoHandle::insert(const std::int64_t* indices, const void* value) {
  if (!insertions_)
    insertions_ = std::make_unique<abi::Insertions>(tensor_);
  insertions_->insert(indices, value);
}

void SpargoHandle::refresh(Context& context) {
  if (insertions_) {
    tensor_ = insertions_->finish();
    insertions_.reset();
    return;
  }
  std::vector<BufferRef> snapshot(exposed_.size());
  for (std::size_t i = 0; i < snapshot.size(); ++i)
    snapshot[i] = exposed_[i] ? abi::hostCopy(*arrays_[i]) : arrays_[i];
  tensor_ = patternExposed_ ? abi::fromMlirLayout(context, tensor_.type(), tensor_.shape(),
                                                  tensor_.format(), snapshot)
                            : Tensor(tensor_.type(), tensor_.pattern(), snapshot.back());
}
