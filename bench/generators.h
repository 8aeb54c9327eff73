#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"
#include "support/function_ref.h"

namespace spargo::bench {

/// The pattern that one of kGeneratorNames describes, or null for any other name. It is the same
/// on every machine and with any number of threads.
PatternRef generate(std::string_view name);

/// Builds a square pattern from blocks of rows, in parallel. `appendRow(row, columns)` appends the
/// row's columns in any order, with repeats.
PatternRef fromRows(std::int64_t rows,
                    FunctionRef<void(std::int64_t, std::vector<std::int32_t>&)> appendRow);

/// 64 well-mixed bits that depend on the counter alone.
constexpr std::uint64_t randomBits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace spargo::bench
