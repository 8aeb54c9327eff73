// The C functions that MLIR's vector.print, sparse_tensor.print and integration programs call,
// with MLIR's output format. The runtime library exports them too. They print through C's stdout.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace spargo {

struct Symbol {
  template <typename Function>
  Symbol(std::string_view name, Function* function)
      : name(name), address(reinterpret_cast<void*>(function)) {}

  std::string_view name;
  void* address;
};

#define SPARGO_SYMBOL(name) Symbol(#name, &(name))

/// What a JIT defines for the programs it runs.
std::span<const Symbol> helperSymbols();
/// The part of them that numbers.cpp defines.
std::vector<Symbol> numberSymbols();

}  // namespace spargo
