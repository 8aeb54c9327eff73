#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "io/numbers.h"
#include "io/read.h"

namespace spargo::io {

/// "2x3 f64: (0,1)=5 (1,2)=7" with the entries sorted, or "2x1 f64: 5 7" for a dense tensor.
inline std::string show(const TensorData& data) {
  std::vector<std::string> entries;
  for (std::int64_t entry = 0; entry < data.count(); ++entry) {
    std::string text;
    for (const Indices& indices : data.coordinates)
      text += (text.empty() ? "(" : ",") + std::to_string(indices[entry]);
    entries.push_back(
        text + (data.sparse ? ")=" : "") +
        formatValue(data.type, &data.values[entry * sizeOf(data.type)], data.isUnsigned));
  }
  if (data.sparse)
    std::sort(entries.begin(), entries.end());
  std::string text;
  for (const std::int64_t size : data.shape)
    text += (text.empty() ? "" : "x") + std::to_string(size);
  text += concat(data.isUnsigned ? " unsigned " : " ", data.type, ":");
  for (const std::string& entry : entries)
    text += " " + entry;
  return text;
}

/// What reading these bytes gives: the tensor as `show` has it, or the error's text.
inline std::string outcome(const std::string& name, const std::string& bytes,
                           const ReadOptions& options = {}) {
  try {
    return show(read(*openMemory(bytes), name, options));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace spargo::io
