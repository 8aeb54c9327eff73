// The test program's operator new, which counts and can be made to fail.
#pragma once

#include <cstdint>
#include <string_view>

namespace spargo::testing {

/// The step that operator new passes to faults::strike. ThreadSanitizer keeps its own operator.
inline constexpr std::string_view kOperatorNew = "operator new";

/// Of all threads.
std::int64_t liveHeapBlocks();

}  // namespace spargo::testing
