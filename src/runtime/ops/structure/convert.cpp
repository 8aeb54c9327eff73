#include "runtime/ops/structure/convert.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/kept.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo {

using namespace structure;

namespace {

struct Conversions : Kept<std::pair<std::vector<std::int32_t>, Format>, const Form> {};

/// How many kept conversions lead to a pattern.
struct Ancestry {
  int depth;
};

/// A pattern keeps its forms, and they theirs. Without a limit, a loop that converts its own result
/// would hang every trip's pattern on the first.
constexpr int kDeepestKeptForm = 3;

std::vector<std::int32_t> identity(std::size_t rank) {
  std::vector<std::int32_t> permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Tensor toForm(const IndexOps& ops, const Tensor& tensor, Permutation permutation,
              const Format& format) {
  const Pattern& pattern = *tensor.pattern();
  const auto ancestry = pattern.derived().find<Ancestry>();
  const int depth = (ancestry ? ancestry->depth : 0) + 1;
  const auto make = [&] {
    Form form = makeForm(ops, pattern, permutation, format);
    form.pattern->derived().put(std::make_shared<Ancestry>(Ancestry{depth}));
    return form;
  };
  if (depth > kDeepestKeptForm) {
    // The new pattern starts a chain of its own, which ends when its last user does.
    const Form form = makeForm(ops, pattern, permutation, format);
    return {tensor.type(), form.pattern, form.values.apply(ops, tensor.type(), tensor.values())};
  }
  const auto form = pattern.derived()
                        .obtain<Conversions>(0, [] { return Conversions{}; })
                        ->obtain({{permutation.begin(), permutation.end()}, format}, make);
  return {tensor.type(), form->pattern, form->values.applyKept(ops, tensor, tensor.type(), false)};
}

}  // namespace

Tensor convert(Context& context, const Tensor& tensor, const Format& format) {
  return transpose(context, tensor, identity(tensor.rank()), format);
}

Tensor transpose(Context& context, const Tensor& tensor, std::span<const std::int32_t> permutation,
                 const Format& format) {
  const std::vector<std::int32_t> dimensions = identity(tensor.rank());
  require(std::ranges::is_permutation(permutation, dimensions), "a transpose of ", describe(tensor),
          " must name each of its ", tensor.rank(), " dimensions once");
  if (format == tensor.format() && std::ranges::equal(permutation, dimensions))
    return tensor;
  const IndexOps ops(context);
  if (!tensor.isSparse())
    return fromDense(ops, tensor, permutation, format);

  const Pattern& pattern = *tensor.pattern();
  const Shape shape = permuted(tensor.shape(), permutation);
  if (!format.isDense()) {
    format.levelSizes(shape);  // Refuses a format that does not suit the shape.
    // A structured pattern follows from the values, so it cannot be kept.
    if (!format.isStructured() || sharesLevels(pattern, permutation, format))
      return toForm(ops, tensor, permutation, format);
  }
  Entries entries = entriesOf(ops, pattern);
  entries.coordinates = permuted(entries.coordinates, permutation);
  return arrange(ops, entries, mayRepeat(pattern.format()), tensor.type(), tensor.values(), shape,
                 format);
}

Tensor castValues(Context& context, const Tensor& tensor, ElementType type, bool conjugate) {
  BufferRef values = castBuffer(IndexOps(context), tensor.values(), tensor.type(), type, conjugate);
  if (tensor.isSparse())
    return {type, tensor.pattern(), std::move(values)};
  return {type, tensor.shape(), std::move(values)};
}

}  // namespace spargo
