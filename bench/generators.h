#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/tensor.h"

namespace spargo::bench {

/// The pattern that one of kGeneratorNames describes, or null for any other name. It is the same
/// on every machine and with any number of threads.
PatternRef generate(std::string_view name);

/// 64 well-mixed bits that depend on the counter alone.
constexpr std::uint64_t randomBits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace spargo::bench
