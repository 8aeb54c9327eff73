#include "bench/generators/generators.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

#include "bench/generators/applied.h"
#include "support/parallel.h"

namespace spargo::bench {
namespace {

using Index = std::int32_t;

PatternRef fivePointGrid(std::int64_t side) {
  return fromRows(side * side, [&](std::int64_t row, Columns& columns) {
    const std::int64_t x = row % side, y = row / side;
    for (const auto& [dx, dy] : {std::pair(0, -1), {-1, 0}, {0, 0}, {1, 0}, {0, 1}})
      if (x + dx >= 0 && x + dx < side && y + dy >= 0 && y + dy < side)
        columns.push_back(static_cast<Index>(row + dy * side + dx));
  });
}

/// Each node has `unknowns` rows, coupled to all those of the 27 nodes around it.
PatternRef cubeGrid(std::int64_t side, std::int64_t unknowns) {
  const auto first = [&](std::int64_t at) { return std::max<std::int64_t>(at - 1, 0); };
  const auto end = [&](std::int64_t at) { return std::min(at + 2, side); };
  return fromRows(side * side * side * unknowns, [&](std::int64_t row, Columns& columns) {
    const std::int64_t node = row / unknowns;
    const std::int64_t x = node % side, y = node / side % side, z = node / side / side;
    for (std::int64_t k = first(z); k < end(z); ++k)
      for (std::int64_t j = first(y); j < end(y); ++j)
        for (std::int64_t i = first(x) * unknowns; i < end(x) * unknowns; ++i)
          columns.push_back(static_cast<Index>((k * side + j) * side * unknowns + i));
  });
}

/// A row whose draws repeat a column is that much shorter.
PatternRef uniform(std::int64_t rows, std::int64_t draws) {
  return fromRows(rows, [&](std::int64_t row, Columns& columns) {
    for (std::int64_t draw = 0; draw < draws; ++draw)
      columns.push_back(static_cast<Index>(randomBits(row * draws + draw) % rows));
  });
}

/// A number of `scale` bits, of which bit i is set with the chance `chanceOf(i)` in 65536.
template <typename Chance>
Index drawBits(std::uint64_t draw, int scale, const Chance& chanceOf) {
  Index number = 0;
  std::uint64_t bits = 0;
  for (int bit = 0; bit < scale; ++bit, bits >>= 16) {
    if (bit % 4 == 0)
      bits = randomBits(draw * 8 + bit / 4);
    number |= Index{(bits & 0xffff) < chanceOf(bit)} << bit;
  }
  return number;
}

/// R-MAT with quadrant chances 0.57, 0.19, 0.19, 0.05. Each draw picks its row, and then its
/// column given the row, so that rows can be filled apart.
PatternRef rmat(int scale, std::int64_t drawsPerNode) {
  constexpr auto in65536 = [](double chance) { return static_cast<unsigned>(chance * 65536); };
  constexpr unsigned kLower = in65536(0.24);
  constexpr unsigned kRightIfUpper = in65536(0.19 / 0.76), kRightIfLower = in65536(0.05 / 0.24);
  const std::int64_t nodes = std::int64_t{1} << scale, draws = nodes * drawsPerNode;

  std::vector<std::vector<Index>> counts(threadCount());
  parallelTasks(std::ssize(counts), [&](std::int64_t part, int) {
    counts[part].resize(nodes);
    for (std::int64_t draw = part; draw < draws; draw += std::ssize(counts))
      ++counts[part][drawBits(draw, scale, [](int) { return kLower; })];
  });
  std::vector<std::int64_t> firstDraw(nodes + 1, draws);
  for (std::int64_t node = 0; node < nodes; ++node) {
    firstDraw[node + 1] = firstDraw[node];
    for (const auto& part : counts)
      firstDraw[node + 1] += part[node];
  }

  std::vector<Index> idOf(nodes), nodeOf(nodes);
  std::iota(idOf.begin(), idOf.end(), 0);
  for (std::int64_t node = nodes - 1; node >= 0; --node) {
    std::swap(idOf[node], idOf[randomBits(16 * draws + node) % (node + 1)]);
    nodeOf[idOf[node]] = static_cast<Index>(node);
  }
  return fromRows(nodes, [&](std::int64_t row, Columns& columns) {
    const Index node = nodeOf[row];
    const auto chanceOf = [&](int bit) { return node >> bit & 1 ? kRightIfLower : kRightIfUpper; };
    for (std::int64_t draw = firstDraw[node]; draw < firstDraw[node + 1]; ++draw)
      columns.push_back(idOf[drawBits(draw, scale, chanceOf)]);
  });
}

/// The positive numbers that follow `prefix`, joined by dashes. K and M stand for 2^10 and 2^20,
/// and k for 1,000. Empty unless there are just `count` of them.
std::vector<std::int64_t> numbersAfter(std::string_view prefix, std::string_view name,
                                       std::size_t count) {
  if (!name.starts_with(prefix))
    return {};
  std::vector<std::int64_t> numbers;
  const char* const end = name.data() + name.size();
  for (const char* next = name.data() + prefix.size(); next != end;) {
    Index number = 0;
    if (*next != '-')
      return {};
    next = std::from_chars(next + 1, end, number).ptr;
    if (number <= 0)
      return {};
    const char suffix = next == end ? '-' : *next;
    const int unit = suffix == 'k' ? 1000 : suffix == 'K' ? 1 << 10 : suffix == 'M' ? 1 << 20 : 1;
    next += unit > 1;
    numbers.push_back(std::int64_t{number} * unit);
  }
  return numbers.size() == count ? numbers : std::vector<std::int64_t>{};
}

}  // namespace

PatternRef generate(std::string_view name) {
  const auto requireFit = [&](double entries) {
    require(entries <= indexLimit(sizeof(Index)), name, " would have about ", entries,
            " entries, more than 32-bit indices hold");
  };
  if (const auto n = numbersAfter("grid2d-5pt", name, 1); !n.empty()) {
    requireFit(5 * std::pow(n[0], 2));
    return fivePointGrid(n[0]);
  }
  for (const auto& [prefix, unknowns] : {std::pair("grid3d-27pt", 1), {"fem3d-3dof", 3}})
    if (const auto n = numbersAfter(prefix, name, 1); !n.empty()) {
      requireFit(27 * unknowns * unknowns * std::pow(n[0], 3));
      return cubeGrid(n[0], unknowns);
    }
  if (const auto n = numbersAfter("rmat", name, 2); !n.empty()) {
    requireFit(std::pow(2, n[0]) * n[1]);
    return rmat(static_cast<int>(n[0]), n[1]);
  }
  if (const auto n = numbersAfter("uniform", name, 2); !n.empty()) {
    requireFit(static_cast<double>(n[0]) * n[1]);
    return uniform(n[0], n[1]);
  }
  if (const auto n = numbersAfter("community", name, 3); !n.empty()) {
    requireFit(static_cast<double>(n[0]) * n[1]);
    return communityGraph(n[0], n[1], n[2]);
  }
  if (const auto n = numbersAfter("ratings", name, 3); !n.empty()) {
    requireFit(static_cast<double>(std::ranges::max(n)));
    return ratings(n[0], n[1], n[2]);
  }
  if (const auto n = numbersAfter("lp", name, 2); !n.empty()) {
    requireFit(5.0 * std::ranges::max(n));
    return linearProgram(n[0], n[1]);
  }
  using enum NodeOrder;
  for (const auto& [prefix, dimensions, order, unknowns] :
       {std::tuple("triangles-unordered", 2, Random, 1),
        {"tetrahedra", 3, ReverseCuthillMcKee, 1},
        {"tetrahedra-unordered", 3, Random, 1},
        {"tetrahedra-4dof", 3, ReverseCuthillMcKee, 4}})
    if (const auto n = numbersAfter(prefix, name, 1); !n.empty()) {
      // Before the repeats of its edges are merged, a node has about 90.
      requireFit(std::max(90.0, 17.0 * unknowns * unknowns) * n[0]);
      return mesh(dimensions, n[0], order, unknowns);
    }
  return nullptr;
}

}  // namespace spargo::bench
