#include "runtime/distributed/halo.h"

#include <algorithm>
#include <numeric>

namespace spargo {
namespace {

std::vector<std::int64_t> countByOwner(const Bounds& bounds,
                                       const std::vector<std::int64_t>& ascending) {
  std::vector<std::int64_t> counts;
  for (std::size_t rank = 0; rank + 1 < bounds.size(); ++rank)
    counts.push_back(std::ranges::lower_bound(ascending, bounds[rank + 1]) -
                     std::ranges::lower_bound(ascending, bounds[rank]));
  return counts;
}

Tensor askForColumns(Ranks& ranks, const Halo& halo) {
  std::vector<std::int64_t> asked(std::reduce(halo.lent.begin(), halo.lent.end()));
  ranks.exchange(halo.ghosts.data(), portionsOf(halo.borrowed, sizeof(std::int64_t)), asked.data(),
                 portionsOf(halo.lent, sizeof(std::int64_t)));
  std::vector<std::int32_t> own;
  own.reserve(asked.size());
  for (const std::int64_t column : asked)
    own.push_back(static_cast<std::int32_t>(column - halo.columns[ranks.rank()]));
  return {ElementType::I32, Shape{std::ssize(asked)}, Buffer::fromVector(std::move(own))};
}

}  // namespace

Halo::Halo(Ranks& ranks, Bounds columns, std::vector<std::int64_t> ghosts)
    : columns(std::move(columns)),
      ghosts(std::move(ghosts)),
      borrowed(countByOwner(this->columns, this->ghosts)),
      lent(ranks.transpose(borrowed)),
      lentColumns(askForColumns(ranks, *this)) {}

const GhostPart& ghostPartOf(const Tensor& matrix) {
  require(matrix.ghostPart() != nullptr, "expected a matrix that is split among ranks, but got a ",
          describe(matrix), " that is not");
  return *matrix.ghostPart();
}

Tensor attachGhosts(Ranks& ranks, Tensor own, Tensor block, std::shared_ptr<const Halo> halo) {
  std::int64_t entries = own.valueCount() + block.valueCount();
  ranks.add({&entries, 1});
  block.setGhostPart(nullptr);
  own.setGhostPart(
      std::make_shared<GhostPart>(GhostPart{std::move(halo), std::move(block), entries}));
  return own;
}

}  // namespace spargo
