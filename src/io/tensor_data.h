// A tensor as files hold it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/element_type.h"
#include "support/function_ref.h"

namespace spargo::io {

using Indices = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxRank = 64;

/// The order of a sparse tensor's entries, by SciPy's name for it. "coo" is any order.
struct EntryOrder {
  std::string_view format = "coo";
  std::int64_t blockHeight = 1, blockWidth = 1;
};

/// Borrowed arrays, laid out as in TensorData.
struct TensorView {
  std::span<const std::int64_t> shape;
  bool sparse = false;
  std::span<const Indices> coordinates;
  ElementType type = ElementType::F64;
  std::span<const std::byte> values;
  bool isUnsigned = false;
  EntryOrder order;

  std::int64_t count() const { return static_cast<std::int64_t>(values.size() / sizeOf(type)); }
};

/// What the readers of a file's shares must check together.
struct ShareTally {
  bool isShare = false;
  /// The entries that the header promises, and those on this share's lines.
  std::int64_t promised = 0, found = 0;
  /// Of a matrix with a symmetry: the entries that this share has on each side of the diagonal.
  std::int64_t above = 0, below = 0;
};

struct TensorData {
  Indices shape;
  /// False where the file gives no sizes, so that `shape` is only the least that holds the entries.
  bool shapeIsStated = true;
  bool sparse = false;
  /// Of a sparse tensor: one array a dimension, from 0, in any order and perhaps with duplicates.
  std::vector<Indices> coordinates;
  ElementType type = ElementType::F64;
  /// Row-major for a dense tensor.
  std::vector<std::byte> values;
  /// Whether the bits of an integer type stand for numbers from 0 up.
  bool isUnsigned = false;
  /// A share has the whole shape, and some of the entries or a run of the elements.
  ShareTally tally;

  TensorView view() const { return {shape, sparse, coordinates, type, values, isUnsigned}; }
  std::int64_t count() const { return view().count(); }
  template <typename T>
  std::span<T> valuesAs() {
    return {reinterpret_cast<T*>(values.data()), values.size() / sizeof(T)};
  }
};

/// Fails with ErrorKind::OutOfMemory if an array of these sizes cannot fit this machine's memory,
/// and otherwise returns its number of items. `what` names the items.
std::int64_t requireFitsMemory(std::span<const std::int64_t> sizes, std::size_t itemBytes,
                               std::string_view what);

/// Asks for huge pages, which spare most page faults of a first write.
void adviseHugePages(void* memory, std::size_t bytes);

/// Reserved memory costs nothing until it is written, so a file's claim may size it.
template <typename T>
void reserveLarge(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  adviseHugePages(items.data(), count * sizeof(T));
}

/// Changes the values' type, to a signed one. Rounding is allowed, and other losses go to `reject`,
/// which gets the value's index and the cause and must throw.
void convertValues(TensorData& data, ElementType type,
                   FunctionRef<void(std::int64_t, const std::string&)> reject);
/// The same, with those losses as plain errors.
void convertValues(TensorData& data, ElementType type);

/// Makes a dense tensor's column-major values row-major.
void reorderFromColumnMajor(TensorData& data);

}  // namespace spargo::io
