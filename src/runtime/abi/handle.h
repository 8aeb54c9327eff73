#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/abi/insertions.h"
#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "spargo/abi.h"

/// A tensor as compiled code holds it, with what host code has done to it since its last use.
struct SpargoHandle {
public:
  explicit SpargoHandle(spargo::Tensor tensor) : tensor_(std::move(tensor)) {}

  /// The tensor with all insertions, and all writes through views, so far.
  spargo::Tensor& current(spargo::Context& context) {
    if (insertions_ || valuesExposed_ || patternExposed_) [[unlikely]]
      refresh(context);
    return tensor_;
  }
  /// For its shape, type and format, which host code cannot change.
  const spargo::Tensor& outline() const { return tensor_; }

  /// One array of MLIR's layout, which lives as long as this handle.
  const spargo::BufferRef& array(spargo::Context& context, std::size_t number, bool writable);
  std::int64_t references() const { return references_; }
  bool hasViews() const { return !arrays_.empty(); }

  void insert(const std::int64_t* indices, const void* value);

private:
  friend struct SpargoExecution;

  void refresh(spargo::Context& context);

  spargo::Tensor tensor_;
  std::unique_ptr<spargo::abi::Insertions> insertions_;
  /// Of a sparse tensor that has been viewed. An exposed array is a copy that host code may write
  /// at any time, so each use of the tensor takes a snapshot of it.
  std::vector<spargo::BufferRef> arrays_;
  std::vector<bool> exposed_;
  bool valuesExposed_ = false, patternExposed_ = false;

  std::int64_t references_ = 1;
  std::list<SpargoHandle>::iterator place_;
};

namespace spargo::abi {

/// A copy on the host, wherever the buffer is.
BufferRef hostCopy(Buffer& buffer);

}  // namespace spargo::abi
