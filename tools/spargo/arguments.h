#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "distribution.h"
#include "runtime/abi/function.h"
#include "runtime/files/files.h"

namespace spargo::tool {

/// The tensors that the command line's words stand for, one a parameter. A word is a file, or else
/// a number, `ones`, `zeros` or `random`, with or without ":SHAPE". Sizes that it does not give
/// follow from the function's types and from the other arguments.
std::vector<Tensor> bindArguments(const abi::Function& function,
                                  const std::vector<std::string>& words, std::uint64_t seed,
                                  FileHints hints, Distribution* distribution);

}  // namespace spargo::tool
