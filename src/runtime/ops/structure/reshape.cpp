#include <algorithm>

#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/level_walk.h"
#include "runtime/ops/structure/slices.h"
#include "runtime/ops/structure/windows.h"

namespace spargo {

using namespace structure;

namespace {

/// Neighbouring dimensions of the two shapes that hold the same places.
struct Regrouping {
  Shape from, to;
};

/// The smallest such groups, as only a group has to have under 2^63 places.
std::vector<Regrouping> regroupingsOf(const Shape& from, const Shape& to) {
  std::vector<Regrouping> groups;
  auto source = from.begin(), target = to.begin();
  while (source != from.end() || target != to.end()) {
    Regrouping& group = groups.emplace_back();
    __int128 have = 1, want = 1;
    do {
      const bool takesSource = have < want || (have == want && source != from.end());
      require(takesSource ? source != from.end() : target != to.end(), "cannot reshape ",
              describe(from), " to ", describe(to));
      if (takesSource)
        have *= group.from.emplace_back(*source++);
      else
        want *= group.to.emplace_back(*target++);
      require(std::max(have, want) <= INT64_MAX,
              "the dimensions that this reshape joins have 2^63 or more places");
    } while (have != want);
  }
  return groups;
}

}  // namespace

Tensor reshape(Context& context, const Tensor& tensor, const Shape& shape, const Format& format) {
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; }),
          "cannot reshape to ", describe(shape));
  if (shape == tensor.shape())
    return convert(context, tensor, format);
  if (const bool isEmpty = std::ranges::count(shape, 0) > 0;
      isEmpty || std::ranges::count(tensor.shape(), 0) > 0) {
    require(isEmpty && std::ranges::count(tensor.shape(), 0) > 0, "cannot reshape ",
            describe(tensor.shape()), " to ", describe(shape));
    return zeros(context, tensor.type(), shape, format);
  }
  const std::vector<Regrouping> groups = regroupingsOf(tensor.shape(), shape);
  if (!tensor.isSparse())
    return convert(context, {tensor.type(), shape, tensor.values()}, format);

  const IndexOps ops(context);
  const Entries before = entriesOf(ops, *tensor.pattern());
  Entries after{{}, before.sources};
  for (std::span<const Indices> rest = before.coordinates; const Regrouping& group : groups) {
    const Indices linear =
        linearIndex(ops, rest.first(group.from.size()), group.from, before.sources.count);
    rest = rest.subspan(group.from.size());
    const Shape weights = rowMajorStrides(group.to);
    for (std::size_t d = 0; d < group.to.size(); ++d)
      after.coordinates.push_back(ops.digit(linear, weights[d], d == 0 ? 0 : group.to[d]));
  }
  return arrange(ops, after, mayRepeat(tensor.format()), tensor.type(), tensor.values(), shape,
                 format);
}

}  // namespace spargo
