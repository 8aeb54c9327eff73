#include "io/counting.h"

#include <algorithm>
#include <limits>

namespace spargo::io {
namespace {

constexpr std::size_t kMaxCommentsKept = 64;
constexpr const char* kHowToState =
    "state the base: --base in the shell, base= in Python, or a first line such as '# base 0'";

/// For each dimension, whether it counts from 0.
std::vector<bool> countsFromZero(const Entries& entries, Base base) {
  const std::vector<Indices>& coordinates = entries.data.coordinates;
  if (base == Base::Zero)
    return std::vector(coordinates.size(), true);
  std::vector<bool> holdsZero;
  holdsZero.reserve(coordinates.size());
  for (const Indices& indices : coordinates)
    holdsZero.push_back(std::ranges::find(indices, -1) != indices.end());
  const std::size_t with = std::ranges::find(holdsZero, true) - holdsZero.begin();
  const std::size_t without = std::ranges::find(holdsZero, false) - holdsZero.begin();
  if (base == Base::Each || with == holdsZero.size() ||
      (base == Base::Auto && without == holdsZero.size()))
    return holdsZero;
  const Indices& indices = coordinates[with];
  const std::int64_t line = entries.lines.of(std::ranges::find(indices, -1) - indices.begin());
  if (base == Base::One)
    throw LineError(line, "an index is 0, but the base is 1");
  throw LineError(line,
                  concat("dimension ", with + 1, " holds the index 0 but dimension ", without + 1,
                         " does not, so indices may count from 0 or from 1; ", kHowToState,
                         ". The base 'each' shifts only dimensions without a 0"));
}

}  // namespace

std::vector<Words> leadingComments(LineReader& text) {
  const LineReader::Place start = text.place();
  std::vector<Words> comments;
  while (comments.size() < kMaxCommentsKept) {
    Words words = text.nextWords();
    if (words.empty() || !startsComment(words[0][0]))
      break;
    comments.push_back(std::move(words));
  }
  text.rewind(start);
  return comments;
}

Base statedBase(const std::vector<Words>& comments, Base otherwise) {
  for (const Base base : {Base::Zero, Base::One, Base::Each})
    if (std::ranges::count(comments, Words{"#", "base", wordFor(base)}) > 0)
      return base;
  return otherwise;
}

void settleCoordinates(Entries& entries, Base base, const std::optional<Indices>& sizes) {
  TensorData& data = entries.data;
  const std::vector<bool> fromZero = countsFromZero(entries, base);
  data.sparse = true;
  data.shapeIsStated = sizes.has_value();
  for (std::size_t dimension = 0; dimension < fromZero.size(); ++dimension) {
    Indices& indices = data.coordinates[dimension];
    const int first = fromZero[dimension] ? 0 : 1;
    const std::int64_t limit =
        sizes ? (*sizes)[dimension] : std::numeric_limits<std::int64_t>::max();
    std::int64_t largest = -1;
    for (std::int64_t& index : indices) {
      index += 1 - first;
      if (index >= limit)
        throw LineError(
            entries.lines.of(&index - indices.data()),
            concat("index ", index + first, " is outside ", first, " to ", limit - 1 + first));
      largest = std::max(largest, index);
    }
    data.shape.push_back(sizes ? limit : largest + 1);
  }
}

}  // namespace spargo::io
