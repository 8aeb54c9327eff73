#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/program.h"
#include "runtime/files/files.h"

namespace spargo::tool {

struct BoundExpression {
  frontend::Source source;
  std::vector<Tensor> arguments;
};

/// An index expression as a program, with the tensors that the words NAME=VALUE[:FORMAT] stand for.
/// Files keep their types. Other operands take their type and sizes from the files.
BoundExpression bindExpression(const std::string& text, const std::vector<std::string>& words,
                               std::uint64_t seed, FileHints hints);

}  // namespace spargo::tool
