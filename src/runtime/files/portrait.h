// What a person wants to know of a tensor at a glance.
#pragma once

#include <string>

#include "runtime/core/tensor.h"

namespace spargo {

class Portrait {
public:
  /// Dimensions after the second are not told apart. Of a dense tensor it shows the nonzeros.
  explicit Portrait(const Tensor& tensor);

  /// Some lines: the shape, the entries and the lengths of the rows.
  const std::string& facts() const { return facts_; }
  /// The pattern in Braille's dots, within a frame.
  std::string text() const;
  /// The same as a PNG file. The more entries a pixel stands for, the darker it is.
  std::string image() const;

private:
  std::string facts_;
  std::int64_t height_, width_;
  std::vector<std::int64_t> counts_;  ///< Of each pixel, row by row.
};

}  // namespace spargo
