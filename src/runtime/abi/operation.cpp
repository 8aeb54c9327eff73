#include "runtime/abi/operation.h"

#include <cstring>
#include <iterator>
#include <sstream>

namespace spargo::abi {

Scalar Call::number() {
  const void* address = *slots_++;
  return visitType(static_cast<ElementType>(word()), [&]<typename T>() {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return Scalar(value);
  });
}

const SpargoType& Call::type() {
  const std::int64_t length = word();
  return *reinterpret_cast<const SpargoType*>(std::exchange(words_, words_ + length));
}

void Call::give(Tensor result) {
  if (--resultsLeft_ >= 0)
    *slots_++ = execution_.box(std::move(result));
}

void Call::give(std::optional<Tensor> result) {
  if (result)
    give(std::move(*result));
}

void Call::give(std::vector<Tensor> results) {
  for (Tensor& result : results)
    give(std::move(result));
}

void Call::finish() const {
  if (resultsLeft_ != 0)
    fail(ErrorKind::Internal, "the op and the runtime disagree on the number of results");
}

Operation::Operation(const char* name, std::string_view fieldNames, Fields fields,
                     decltype(SpargoOperation::run) run)
    : fields_(std::move(fields)),
      entry_{name, fields_.data(), static_cast<std::int32_t>(fields_.size()), run} {
  std::istringstream words{std::string(fieldNames)};
  names_.assign(std::istream_iterator<std::string>(words), {});
  if (names_.size() != fields_.size())
    fail(ErrorKind::Internal, "the table of operations names ", names_.size(), " fields of ", name,
         ", but its function has ", fields_.size());
  for (std::size_t i = 0; i < fields_.size(); ++i)
    fields_[i].name = names_[i].c_str();
}

}  // namespace spargo::abi
