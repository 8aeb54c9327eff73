#include "bench/generators/applied.h"

#include <algorithm>
#include <span>

#include "bench/generators/delaunay.h"

namespace spargo::bench {
namespace {

using Index = std::int32_t;

constexpr std::uint64_t kRowSeed = std::uint64_t{1} << 40, kColumnSeed = std::uint64_t{2} << 40;

/// A number below `count`. Low ones are the likelier, the higher the power.
std::int64_t skewed(std::int64_t count, int power, std::uint64_t counter) {
  const double fraction = randomFraction(counter);
  auto drawn = static_cast<double>(count);
  for (int i = 0; i < power; ++i)
    drawn *= fraction;
  return static_cast<std::int64_t>(drawn);
}

class Graph {
public:
  explicit Graph(const Pattern& pattern)
      : positions_(pattern.levels()[1].positions->read<Index>()),
        coordinates_(pattern.levels()[1].coordinates->read<Index>()) {}

  std::span<const Index> neighbours(Index node) const {
    return coordinates_.subspan(positions_[node], positions_[node + 1] - positions_[node]);
  }

  /// The graph must be connected.
  std::vector<Index> reverseCuthillMcKee() const {
    const auto degree = [&](Index node) { return std::pair(neighbours(node).size(), node); };
    std::vector<Index> order{0};
    std::vector<bool> isListed(positions_.size());
    isListed[0] = true;
    for (std::size_t next = 0; next < order.size(); ++next) {
      const auto listed = std::ssize(order);
      for (const Index other : neighbours(order[next]))
        if (!isListed[other]) {
          isListed[other] = true;
          order.push_back(other);
        }
      std::ranges::sort(order.begin() + listed, order.end(), {}, degree);
    }
    std::ranges::reverse(order);
    return order;
  }

private:
  std::span<const Index> positions_, coordinates_;
};

}  // namespace

PatternRef communityGraph(std::int64_t nodes, std::int64_t degree, std::int64_t communitySize) {
  const std::vector<Index> ids = shuffled(nodes, kRowSeed);
  const std::int64_t size = std::min(communitySize, nodes), communities = nodes / size;
  return fromDraws(nodes, nodes, nodes * degree / 2 * 2, [&](std::int64_t draw) {
    const std::uint64_t counter = draw / 2 * 5;
    const std::int64_t home = skewed(communities, 1, counter);
    const std::int64_t other =
        randomFraction(counter + 1) < 0.9 ? home : skewed(communities, 1, counter + 2);
    const Index from = ids[home * size + skewed(size, 2, counter + 3)];
    const Index to = ids[other * size + skewed(size, 2, counter + 4)];
    return draw % 2 == 0 ? Edge{from, to} : Edge{to, from};
  });
}

PatternRef ratings(std::int64_t users, std::int64_t items, std::int64_t draws) {
  const std::vector<Index> rows = shuffled(users, kRowSeed), columns = shuffled(items, kColumnSeed);
  return fromDraws(users, items, draws, [&](std::int64_t draw) {
    return Edge{rows[skewed(users, 2, 2 * draw)], columns[skewed(items, 4, 2 * draw + 1)]};
  });
}

PatternRef linearProgram(std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kWindow = 2000, kLinkingRows = 200, kPerColumn = 5;
  require(rows > kWindow + kLinkingRows, "a linear program needs more than ",
          kWindow + kLinkingRows, " rows");
  const std::int64_t plainRows = rows - kLinkingRows;
  return fromDraws(rows, columns, kPerColumn * columns, [&](std::int64_t draw) {
    const std::int64_t column = draw / kPerColumn;
    const std::int64_t row = draw % kPerColumn == 0 ? plainRows + skewed(kLinkingRows, 1, draw)
                                                    : column * (plainRows - kWindow) / columns +
                                                          skewed(kWindow, 1, draw);
    return Edge{row, column};
  });
}

PatternRef mesh(int dimensions, std::int64_t nodes, NodeOrder order, std::int64_t unknowns) {
  const std::vector<Edge> edges = delaunayEdges(dimensions, static_cast<Index>(nodes));
  const PatternRef plain = fromDraws(nodes, nodes, 2 * std::ssize(edges), [&](std::int64_t draw) {
    const auto [from, to] = edges[draw / 2];
    return draw % 2 == 0 ? Edge{from, to} : Edge{to, from};
  });
  const Graph graph(*plain);
  const std::vector<Index> nodeAt =
      order == NodeOrder::Random ? shuffled(nodes, kRowSeed) : graph.reverseCuthillMcKee();
  std::vector<Index> placeOf(nodes);
  for (Index place = 0; place < nodes; ++place)
    placeOf[nodeAt[place]] = place;
  return fromRows(nodes * unknowns, [&](std::int64_t row, Columns& columns) {
    const auto append = [&](Index node) {
      for (int unknown = 0; unknown < unknowns; ++unknown)
        columns.push_back(static_cast<Index>(placeOf[node] * unknowns + unknown));
    };
    append(nodeAt[row / unknowns]);
    std::ranges::for_each(graph.neighbours(nodeAt[row / unknowns]), append);
  });
}

}  // namespace spargo::bench
