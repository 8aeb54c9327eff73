// Generators of the kinds of matrix that users bring. docs/benchmark.md describes each.
#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"

namespace spargo::bench {

PatternRef communityGraph(std::int64_t nodes, std::int64_t degree, std::int64_t communitySize);
PatternRef ratings(std::int64_t users, std::int64_t items, std::int64_t draws);
PatternRef linearProgram(std::int64_t rows, std::int64_t columns);

enum class NodeOrder { Random, ReverseCuthillMcKee };

/// The nodes of a Delaunay mesh, each with `unknowns` rows.
PatternRef mesh(int dimensions, std::int64_t nodes, NodeOrder order, std::int64_t unknowns);

}  // namespace spargo::bench
