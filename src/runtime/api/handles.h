// What lies behind the handles of spargo/spargo.h.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/abi/function.h"
#include "runtime/api/status.h"

struct SpargoContext {
  SpargoContext(spargo::Device& device, void* stream)
      : context(device, device.borrowQueue(stream), {}), deviceName(device.name()) {}

  spargo::Context context;
  const std::string deviceName;
};

struct SpargoTensor {
public:
  /// Values that the caller may change at any time.
  struct Loan {
    SpargoSpan values;
    bool writable = false;
    spargo::BufferRef keeper;  ///< Holds the memory, if it is Spargo's.
  };

  explicit SpargoTensor(spargo::Tensor tensor, bool isUnsigned = false,
                        std::optional<Loan> loan = {});

  /// For the type, the shape and the pattern. The values are those of `view`.
  const spargo::Tensor& outline() const { return tensor_; }
  /// Storage has no sign, as in MLIR, so only the handle knows.
  bool isUnsigned() const { return isUnsigned_; }
  const std::optional<Loan>& loan() const { return loan_; }

  /// Borrowed values get a new buffer each time, so no copy or plan of earlier ones is ever used.
  spargo::Tensor view(spargo::Context& context) const;
  /// The same, but over no memory of the caller's.
  spargo::Tensor snapshot(spargo::Context& context) const;

  /// See spargoTensorIsFixed.
  bool isFixed() const;

private:
  spargo::Tensor tensor_;
  bool isUnsigned_;
  std::optional<Loan> loan_;
  std::uint64_t makersId_ = 0;  ///< Of the capture in which it was made.
  /// Each graph that made or read it holds a copy.
  std::shared_ptr<const void> token_ = std::make_shared<char>();
};

struct SpargoFunction {
  spargo::abi::Function function;
  std::shared_ptr<const void> code;  ///< Keeps the function's machine code loaded.
};

namespace spargo::api {

/// The context, with its device made the calling thread's.
Context& enter(SpargoContext* context);

/// A buffer over the caller's array, which `name` stands for in errors.
BufferRef bufferOver(Context& context, const SpargoSpan& span, std::size_t itemBytes,
                     std::string_view name);

}  // namespace spargo::api
