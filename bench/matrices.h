// The benchmark's sparsity patterns, generated or read from files. Values are always random.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "runtime/core/tensor.h"

namespace spargo::bench {

inline constexpr std::string_view kGeneratorNames =
    "grid2d-5pt-SIDE, grid3d-27pt-SIDE, fem3d-3dof-SIDE, rmat-SCALE-DRAWS, uniform-ROWS-DRAWS, "
    "community-NODES-DEGREE-SIZE, ratings-ROWS-COLUMNS-DRAWS, lp-ROWS-COLUMNS, "
    "triangles-unordered-NODES, tetrahedra-NODES, tetrahedra-unordered-NODES, "
    "tetrahedra-4dof-NODES";

struct Matrix {
  std::string name;
  /// What its mean is taken over: "generated", "applied", a folder's name, or else "files".
  std::string set;
  PatternRef pattern;  ///< Sorted CSR with 32-bit indices.

  std::int64_t rows() const { return pattern->shape()[0]; }
  std::int64_t columns() const { return pattern->shape()[1]; }
  std::int64_t entries() const { return pattern->entries(); }
  std::span<const std::int32_t> positions() const;
  std::span<const std::int32_t> coordinates() const;

  /// The same arrays as a pattern that no kernel has seen.
  PatternRef freshPattern() const;
};

/// `name` is a generator's, such as rmat-21-16 or uniform-1M-32, or else a file's.
Matrix loadMatrix(const std::string& name);

}  // namespace spargo::bench
