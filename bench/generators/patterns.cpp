#include "bench/generators/patterns.h"

#include <algorithm>
#include <numeric>

#include "support/parallel.h"

namespace spargo::bench {

using Index = std::int32_t;

PatternRef fromRows(std::int64_t rows, FunctionRef<void(std::int64_t, Columns&)> appendRow,
                    std::int64_t columns) {
  constexpr std::int64_t kBlockRows = 4096;
  std::vector<Columns> blocks(ceilDiv(rows, kBlockRows));
  std::vector<Index> positions(rows + 1);
  parallelTasks(std::ssize(blocks), [&](std::int64_t block, int) {
    Columns own;
    for (auto row = block * kBlockRows; row < std::min(rows, (block + 1) * kBlockRows); ++row) {
      const auto start = std::ssize(own);
      appendRow(row, own);
      std::sort(own.begin() + start, own.end());
      own.erase(std::unique(own.begin() + start, own.end()), own.end());
      positions[row + 1] = static_cast<Index>(std::ssize(own) - start);
    }
    blocks[block] = std::move(own);
  });
  std::inclusive_scan(positions.begin(), positions.end(), positions.begin());

  const std::int64_t entries = positions.back();
  const BufferRef coordinates = Buffer::create(entries * sizeof(Index));
  Index* all = coordinates->write<Index>().data();
  parallelTasks(std::ssize(blocks), [&](std::int64_t block, int) {
    std::ranges::copy(blocks[block], all + positions[block * kBlockRows]);
  });
  const std::vector<LevelStorage> levels{{},
                                         {Buffer::fromVector(std::move(positions)), coordinates}};
  return std::make_shared<Pattern>(Shape{rows, columns < 0 ? rows : columns}, Format::csr(), levels,
                                   entries);
}

PatternRef fromDraws(std::int64_t rows, std::int64_t columns, std::int64_t draws,
                     FunctionRef<Edge(std::int64_t)> draw) {
  // Each part counts for itself, since threads would queue at the counters of popular rows.
  const std::int64_t parts = threadCount(), share = ceilDiv(draws, parts);
  std::vector<std::vector<Index>> places(parts);
  const auto forEachDraw = [&](const auto& use) {
    parallelTasks(parts, [&](std::int64_t part, int) {
      places[part].resize(rows);
      for (std::int64_t i = part * share; i < std::min(draws, (part + 1) * share); ++i) {
        const auto [row, column] = draw(i);
        use(places[part][row]++, column);
      }
    });
  };
  forEachDraw([](Index, Index) {});
  std::vector<Index> starts(rows + 1);
  for (std::int64_t row = 0; row < rows; ++row) {
    starts[row + 1] = starts[row];
    for (std::vector<Index>& part : places)
      starts[row + 1] += std::exchange(part[row], starts[row + 1]);
  }
  Columns all(draws);
  forEachDraw([&](Index place, Index column) { all[place] = column; });
  const auto appendRow = [&](std::int64_t row, Columns& own) {
    own.insert(own.end(), all.begin() + starts[row], all.begin() + starts[row + 1]);
  };
  return fromRows(rows, appendRow, columns);
}

std::vector<Index> shuffled(std::int64_t count, std::uint64_t seed) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::int64_t i = count - 1; i > 0; --i)
    std::swap(numbers[i], numbers[randomBits(seed + i) % (i + 1)]);
  return numbers;
}

}  // namespace spargo::bench
