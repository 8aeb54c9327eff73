#pragma once

#include <string_view>

#include "bench/generators/patterns.h"

namespace spargo::bench {

/// The pattern that one of kGeneratorNames describes, or null for any other name. It is the same
/// on every machine and with any number of threads.
PatternRef generate(std::string_view name);

}  // namespace spargo::bench
