// Arguments that are no files: numbers, `ones`, `zeros` and `random`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/core/tensor.h"

namespace spargo::tool {

/// A word that is no file: what to fill a tensor with, and its shape if the word has one.
struct Filling {
  std::string content;
  std::optional<Shape> shape;
};

/// Empty if the word names a file.
std::optional<Filling> parseFilling(const std::string& word);

/// A size that is still open is an error.
Tensor fill(const std::string& content, ElementType element, const Shape& shape,
            const Format& format, std::uint64_t seed);

}  // namespace spargo::tool
