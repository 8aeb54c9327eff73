// .npz files: a sparse array from save_npz of SciPy or pydata/sparse, or a dense one from savez.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/file_format.h"
#include "io/input.h"
#include "io/tensor_data.h"

namespace spargo::io {

/// Collects the arrays of an archive.
class NpzArrays {
public:
  explicit NpzArrays(Share share) : share_(share) {}

  void add(const std::string& name, Input& contents);
  bool empty() const { return members_ == 0; }
  TensorData decode() &&;

private:
  Share share_;
  std::map<std::string, TensorData> arrays_;
  std::optional<std::string> format_;
  std::size_t members_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace spargo::io
