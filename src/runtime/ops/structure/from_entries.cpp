#include <algorithm>
#include <deque>

#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/index_vectors.h"
#include "runtime/ops/structure/indexing.h"

namespace spargo {

using namespace structure;

namespace {

/// Tells lists of coordinates apart by 128 bits of hash for each dimension, so none is kept.
struct AssemblyKey {
  Shape shape;
  Format format;
  std::int64_t count;
  std::vector<std::uint64_t> hashes;

  bool operator==(const AssemblyKey&) const = default;
};

/// How the values reach a pattern that was built from entries. It is one of that pattern's plans.
struct Assembly {
  ValueMap values;
};

/// The last first. Like any plan, they give way when memory runs out.
struct RecentAssemblies {
  static constexpr std::size_t kMost = 128, kMostHeld = 2;

  struct Item {
    AssemblyKey key;
    std::weak_ptr<const Pattern> pattern;
    /// Set once the coordinates have come back, as a step may drop its matrix before the next.
    PatternRef held;
  };
  std::deque<Item> items;

  void add(Item item) {
    items.push_front(std::move(item));
    items.resize(std::min(items.size(), kMost));
    for (std::size_t holding = 0; Item& one : items)
      if (one.held && ++holding > kMostHeld)
        one.held.reset();
  }
};

/// With copies of the coordinates, which a pattern may come to share, and may be the caller's.
Entries ownEntries(const IndexOps& ops, const IndexVectors& checked, const Shape& shape,
                   std::int64_t count) {
  Entries entries{{}, Indices::iota(count)};
  for (std::size_t d = 0; d < shape.size(); ++d)
    entries.coordinates.push_back(ops.add({checked.indices[d]}, 0, shape[d]));
  return entries;
}

Form formFor(const IndexOps& ops, const IndexVectors& checked, const Shape& shape,
             const Format& format) {
  Context& context = ops.context();
  AssemblyKey key{shape, format, checked.count(), {}};
  for (const Survey& survey : checked.surveys)
    key.hashes.insert(key.hashes.end(), std::begin(survey.hashes), std::end(survey.hashes));

  const auto recent =
      context.constants().obtain<RecentAssemblies>(0, [] { return RecentAssemblies(); });
  const auto known = std::ranges::find(recent->items, key, &RecentAssemblies::Item::key);
  const bool isBack = known != recent->items.end();
  PatternRef pattern = isBack ? known->pattern.lock() : nullptr;
  std::shared_ptr<Assembly> assembly = pattern ? pattern->plans(context).find<Assembly>() : nullptr;
  if (isBack)
    recent->items.erase(known);
  if (!assembly) {
    const OutsideCapture outside;
    Form form = formOf(ops, ownEntries(ops, checked, shape, key.count), key.count, shape, format);
    form.values.narrow(ops);
    pattern = pattern ? pattern : form.pattern;
    assembly = std::make_shared<Assembly>(Assembly{std::move(form.values)});
    pattern->plans(context).put(assembly);
  }
  recent->add({std::move(key), pattern, isBack ? pattern : nullptr});
  return {pattern, assembly->values};
}

}  // namespace

Tensor buildFromEntries(Context& context, const Tensor& values, std::span<const Tensor> coordinates,
                        const Shape& shape, const Format& format, Folding folding) {
  const ElementType type = values.type();
  const std::int64_t count = values.valueCount();
  for (std::size_t d = 0; d < shape.size(); ++d) {
    require(shape[d] >= 0, "dimension ", d, " has the negative size ", shape[d]);
    require(coordinates[d].valueCount() == count, "there are ", count, " values, but ",
            coordinates[d].valueCount(), " coordinates for dimension ", d);
  }
  if (format.isDense() && !shape.empty() &&
      (folding.fold == Fold::Add || folding.fold == Fold::Last))
    return scatter(context, values, zeros(context, type, shape), {coordinates}, folding);

  const IndexOps ops(context);
  const IndexVectors checked = checkIndices(ops, coordinates, shape, 0, false);
  // A structured pattern follows from the values too.
  if (format.isDense() || format.isStructured())
    return arrange(ops, ownEntries(ops, checked, shape, count), true, type, values.values(), shape,
                   format, folding);
  const Form form = formFor(ops, checked, shape, format);
  return {type, form.pattern, form.values.apply(ops, type, values.values(), folding)};
}

}  // namespace spargo
