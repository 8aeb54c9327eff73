// The boundary between C++ and a compiled function.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "spargo/abi.h"

namespace spargo::abi {

/// Valid while the code and the signature that it points to are loaded.
class Function {
public:
  explicit Function(const SpargoCompiled& compiled);

  const std::string& name() const { return name_; }
  std::span<const SpargoSlot> parameters() const { return parameters_; }
  std::span<const SpargoSlot> results() const { return results_; }
  /// "spmv(sparse ?x?xf64, ?xf64)".
  std::string describe() const;

  /// Fails unless the function has this many parameters.
  void checkArgumentCount(std::size_t count) const;

  /// Scalars come and go as tensors of rank 0. An argument in another format is converted, and one
  /// that is the last Tensor over its buffer may be overwritten. An error has the source location.
  std::vector<Tensor> operator()(Context& context, std::vector<Tensor> arguments) const;

private:
  std::string name_;
  std::span<const SpargoSlot> parameters_, results_;
  SpargoEntry entry_;
};

}  // namespace spargo::abi
