#include "runtime/cpu/products/slices.h"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/products/rows.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

using Columns = Slice::Columns;

/// The pattern from a window's first row on.
struct Rows {
  Rows(const CsrOperand& a, std::int64_t firstRow)
      : positions(address<const int>(a.positions) + firstRow),
        coordinates(address<const int>(a.coordinates)) {}

  int length(int row) const { return positions[row + 1] - positions[row]; }
  const int* columns(int row) const { return coordinates + positions[row]; }

  const int *positions, *coordinates;
};

bool hasConsecutiveColumns(const Rows& rows, const Slice& slice) {
  const int* first = rows.columns(slice.rows[0]);
  for (int lane = 1; lane < kSliceRows; ++lane)
    if (rows.length(slice.rows[lane]) != slice.steps ||
        !std::equal(first, first + slice.steps, rows.columns(slice.rows[lane]),
                    [&](int column, int own) { return own - column == lane; }))
      return false;
  return true;
}

Slice describeSlice(const Rows& rows, const std::uint16_t* members) {
  Slice slice{.steps = rows.length(members[0]), .lowestColumn = INT32_MAX};
  std::copy_n(members, kSliceRows, slice.rows);
  int highest = 0;
  for (const int row : slice.rows)
    if (rows.length(row) > 0) {
      slice.lowestColumn = std::min(slice.lowestColumn, rows.columns(row)[0]);
      highest = std::max(highest, rows.columns(row)[rows.length(row) - 1]);
    }
  slice.columns = hasConsecutiveColumns(rows, slice)           ? Columns::Consecutive
                  : highest - slice.lowestColumn <= UINT16_MAX ? Columns::Narrow
                                                               : Columns::Wide;
  return slice;
}

Window describeWindow(const Rows& rows, int count) {
  // Rows of one length keep their order.
  std::vector<std::int64_t> keys(count);
  for (int row = 0; row < count; ++row)
    keys[row] = row - (std::int64_t{rows.length(row)} << 16);
  if (!std::ranges::is_sorted(keys))
    std::ranges::sort(keys);
  const std::vector<std::uint16_t> order(keys.begin(), keys.end());
  const auto length = [&](int row) { return rows.length(row); };

  Window window;
  for (int next = 0; next < count;) {
    // A slice may be padded by a third, and by a few steps.
    constexpr int kFreeSteps = 4;
    const int last = next + kSliceRows - 1;
    if (last < count &&
        length(order[next]) - length(order[last]) <= length(order[last]) / 3 + kFreeSteps) {
      window.slices.push_back(describeSlice(rows, &order[next]));
      next += kSliceRows;
    } else {
      window.loneRows.push_back(order[next++]);
    }
  }
  return window;
}

template <typename Stored>
void packColumns(const Rows& rows, const Slice& slice, int lanes, int base, std::uint16_t* words) {
  for (int lane = 0; lane < lanes; ++lane) {
    const int* columns = rows.columns(slice.rows[lane]);
    for (std::int64_t step = 0, length = rows.length(slice.rows[lane]); step < slice.steps;
         ++step) {
      const auto stored =
          static_cast<Stored>((step < length ? columns[step] : slice.lowestColumn) - base);
      std::memcpy(words + (step * lanes + lane) * (sizeof stored / 2), &stored, sizeof stored);
    }
  }
}

template <typename T>
void packValues(const Rows& rows, const Window& window, const T* values, T* packed) {
  for (const Slice& slice : window.slices) {
    for (int lane = 0; lane < kSliceRows; ++lane) {
      const T* own = values + rows.positions[slice.rows[lane]];
      for (std::int64_t step = 0, length = rows.length(slice.rows[lane]); step < slice.steps;
           ++step)
        packed[step * kSliceRows + lane] = step < length ? own[step] : 0;
    }
    packed += std::int64_t{slice.steps} * kSliceRows;
  }
}

/// Long windows sort well, and threads need several each to end together.
std::int64_t windowRowsFor(const CsrOperand& a) {
  constexpr std::int64_t kWindowsPerThread = 8, kLongestWindow = 2048;
  const std::int64_t slices = ceilDiv(a.rows, kWindowsPerThread * threadCount() * kSliceRows);
  return std::min(slices * kSliceRows, kLongestWindow);
}

}  // namespace

Slices::Slices(Context& context, const CsrOperand& a)
    : windowRows(windowRowsFor(a)), windows(ceilDiv(a.rows, windowRows)) {
  parallelTasks(std::ssize(windows), [&](std::int64_t index, int) {
    const std::int64_t firstRow = index * windowRows;
    windows[index] = describeWindow(Rows(a, firstRow), std::min(windowRows, a.rows - firstRow));
  });
  std::int64_t steps = 0, wordCount = 0;
  for (Window& window : windows) {
    window.firstStep = steps;
    window.firstWord = wordCount;
    for (const Slice& slice : window.slices) {
      steps += slice.steps;
      wordCount += std::int64_t{slice.steps} * slice.wordsPerStep();
    }
  }
  words = context.allocate(wordCount * sizeof(std::uint16_t));
  values = context.allocate(steps * kSliceRows * sizeOf(a.type));

  parallelTasks(std::ssize(windows), [&](std::int64_t index, int) {
    const Rows rows(a, index * windowRows);
    std::uint16_t* next = address<std::uint16_t>(words.get()) + windows[index].firstWord;
    for (const Slice& slice : windows[index].slices) {
      if (slice.columns == Columns::Narrow)
        packColumns<std::uint16_t>(rows, slice, kSliceRows, slice.lowestColumn, next);
      else
        packColumns<int>(rows, slice, slice.columns == Columns::Wide ? kSliceRows : 1, 0, next);
      next += std::int64_t{slice.steps} * slice.wordsPerStep();
    }
  });
}

void Slices::copyValues(const CsrOperand& a) {
  parallelTasks(std::ssize(windows), [&](std::int64_t index, int) {
    const auto packAs = [&]<typename T>() {
      packValues(Rows(a, index * windowRows), windows[index], address<const T>(a.values),
                 address<T>(values.get()) + windows[index].firstStep * kSliceRows);
    };
    a.type == ElementType::F64 ? packAs.operator()<double>() : packAs.operator()<float>();
  });
}

}  // namespace spargo::cpu
