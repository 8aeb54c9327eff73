#pragma once

#include <cstdint>

#include <vector>

#include "bench/generators/patterns.h"

namespace spargo::bench {

/// The edges of the Delaunay mesh of random points in a square or a cube, some of them repeated.
/// Points are numbered along a curve that fills the space.
std::vector<Edge> delaunayEdges(int dimensions, std::int32_t points);

}  // namespace spargo::bench
