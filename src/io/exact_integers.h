// Keeps large integers exact in a file that does not say that its values are integers.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/tensor_data.h"

namespace spargo::io {

struct RoundedInteger {
  std::int64_t entry;
  std::uint64_t magnitude;
};

/// Adds the word if it spells an integer of 64 bits that no double equals.
void noteIfRounded(std::vector<RoundedInteger>& rounded, std::int64_t entry, std::string_view word);

/// If any were rounded, makes the f64 values exact i64 or u64, provided that all fit one of them.
void restoreIntegers(TensorData& data, const std::vector<RoundedInteger>& rounded);

}  // namespace spargo::io
