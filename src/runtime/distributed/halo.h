// What one rank's rows of a sparse matrix need of the other ranks.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/distributed/ranks.h"

namespace spargo {

/// Whether two matrices have the same Halo is the same on every rank.
struct Halo {
  /// All ranks make theirs together. The ghosts ascend, and none is this rank's own.
  Halo(Ranks& ranks, Bounds columns, std::vector<std::int64_t> ghosts);

  Bounds columns;
  std::vector<std::int64_t> ghosts;
  /// For each rank: how many of the ghosts are its columns, and how many of ours it needs.
  std::vector<std::int64_t> borrowed, lent;
  /// Those that are lent, rank by rank, counted from this rank's first.
  Tensor lentColumns;
};

struct GhostPart {
  std::shared_ptr<const Halo> halo;
  /// Its columns are the halo's ghosts. Unset in that block itself.
  std::optional<Tensor> block;
  std::int64_t entriesOfAllRanks = 0;
};

/// Fails if the tensor has none.
const GhostPart& ghostPartOf(const Tensor& matrix);

/// All ranks call it together.
Tensor attachGhosts(Ranks& ranks, Tensor own, Tensor block, std::shared_ptr<const Halo> halo);

}  // namespace spargo
