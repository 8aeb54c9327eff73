#include "runtime/ops/structure/forms.h"

#include <algorithm>

#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/level_walk.h"
#include "runtime/ops/structure/windows.h"

namespace spargo::structure {
namespace {

Form relabel(const IndexOps& ops, const Pattern& pattern, const Shape& shape,
             const Format& format) {
  const Shape sizes = format.levelSizes(shape);
  std::vector<LevelStorage> levels;
  for (std::size_t l = 0; l < sizes.size(); ++l) {
    const LevelStorage& own = pattern.levels()[l];
    levels.push_back(storeLevel(ops, format, format.levels[l], sizes[l],
                                Indices::over(own.positions, pattern.format().positionBytes),
                                Indices::over(own.coordinates, pattern.format().coordinateBytes)));
  }
  return {std::make_shared<Pattern>(shape, format, std::move(levels), pattern.entries()),
          ValueMap(pattern.entries())};
}

DistinctEntries inLevelOrder(const IndexOps& ops, const Entries& entries, const Shape& shape,
                             const Format& format, bool mayRepeat = true) {
  const Shape sizes = format.levelSizes(shape);
  return sortAndMerge(ops, levelKeys(ops, entries.coordinates, format), sizes, entries.sources,
                      mayRepeat);
}

Form build(const IndexOps& ops, const DistinctEntries& entries, std::int64_t sourceCount,
           const Shape& shape, const Format& format) {
  const auto [pattern, slots] = buildPattern(ops, shape, format, entries.keys);
  return {pattern, ValueMap(entries, sourceCount, slots, pattern->entries())};
}

std::int64_t countOf(ElementType type, const BufferRef& values) {
  return static_cast<std::int64_t>(values->bytes() / sizeOf(type));
}

/// The entries of the nonzeros among `values`, as yet without keys.
DistinctEntries findNonzeros(const IndexOps& ops, ElementType type, const BufferRef& values) {
  const Indices places = ops.select(
      countOf(type, values), step::Nonzero{{values->device(ops.context(), Access::Read), type}});
  return {{}, places, Indices::iota(places.count)};
}

Tensor buildTensor(const IndexOps& ops, const DistinctEntries& entries, ElementType type,
                   const BufferRef& values, const Shape& shape, const Format& format,
                   Folding folding = {}) {
  const Form form = build(ops, entries, countOf(type, values), shape, format);
  return {type, form.pattern, form.values.apply(ops, type, values, folding)};
}

Tensor scatter(const IndexOps& ops, const Entries& entries, bool mayRepeat, ElementType type,
               const BufferRef& values, const Shape& shape, Folding folding) {
  const std::int64_t elements = elementCount(shape);
  const std::int64_t count = entries.sources.count;
  DistinctEntries distinct{
      {linearIndex(ops, entries.coordinates, shape, count)}, entries.sources, Indices::iota(count)};
  if (mayRepeat)
    distinct = sortAndMerge(ops, distinct.keys, {elements}, entries.sources);
  const ValueMap map(distinct, countOf(type, values), distinct.keys[0], elements);
  return {type, shape, map.apply(ops, type, values, folding)};
}

}  // namespace

bool sharesLevels(const Pattern& pattern, Permutation permutation, const Format& format) {
  return std::ranges::equal(
      pattern.format().levels, format.levels, [&](const Level& own, const Level& wanted) {
        return own.kind == wanted.kind && own.dimension == permutation[wanted.dimension] &&
               own.part == wanted.part && own.blockSize == wanted.blockSize &&
               own.stored == wanted.stored && (own.unique || !wanted.unique) &&
               (own.ordered || !wanted.ordered);
      });
}

Form makeForm(const IndexOps& ops, const Pattern& pattern, Permutation permutation,
              const Format& format) {
  const Shape shape = permuted(pattern.shape(), permutation);
  if (sharesLevels(pattern, permutation, format))
    return relabel(ops, pattern, shape, format);
  Entries entries = entriesOf(ops, pattern);
  entries.coordinates = permuted(entries.coordinates, permutation);
  const DistinctEntries distinct =
      inLevelOrder(ops, entries, shape, format, mayRepeat(pattern.format()));
  entries = {};
  return build(ops, distinct, pattern.entries(), shape, format);
}

Form formOf(const IndexOps& ops, const Entries& entries, std::int64_t sourceCount,
            const Shape& shape, const Format& format) {
  return build(ops, inLevelOrder(ops, entries, shape, format), sourceCount, shape, format);
}

Tensor arrange(const IndexOps& ops, const Entries& entries, bool mayRepeat, ElementType type,
               const BufferRef& values, const Shape& shape, const Format& format, Folding folding) {
  if (format.isDense())
    return scatter(ops, entries, mayRepeat, type, values, shape, folding);
  const DistinctEntries distinct = inLevelOrder(ops, entries, shape, format);
  if (!format.isStructured())
    return buildTensor(ops, distinct, type, values, shape, format, folding);

  const std::int64_t count = distinct.runs.count;
  const BufferRef sums = ValueMap(distinct, countOf(type, values), Indices::iota(count), count)
                             .apply(ops, type, values, folding);
  DistinctEntries nonzeros = findNonzeros(ops, type, sums);
  for (const Indices& key : distinct.keys)
    nonzeros.keys.push_back(ops.gather(key, nonzeros.sources));
  return buildTensor(ops, nonzeros, type, sums, shape, format);
}

Tensor fromDense(const IndexOps& ops, const Tensor& dense, Permutation permutation,
                 const Format& format) {
  const Shape shape = permuted(dense.shape(), permutation);
  const Shape strides = permuted(rowMajorStrides(dense.shape()), permutation);
  if (format.isDense())
    return {dense.type(), shape, readWindow(ops, dense, {0, strides}, shape)};

  // With the elements in level order, the nonzeros come out sorted.
  const Shape sizes = format.levelSizes(shape);
  Shape levelStrides;
  for (const Level& level : format.levels) {
    levelStrides.push_back(strides[level.dimension] *
                           (level.part == LevelPart::Block ? level.blockSize : 1));
  }
  const BufferRef values = readWindow(ops, dense, {0, levelStrides}, sizes);
  DistinctEntries nonzeros = findNonzeros(ops, dense.type(), values);
  const Shape weights = rowMajorStrides(sizes);
  for (std::size_t l = 0; l < sizes.size(); ++l)
    nonzeros.keys.push_back(ops.digit(nonzeros.sources, weights[l], sizes[l]));
  return buildTensor(ops, nonzeros, dense.type(), values, shape, format);
}

}  // namespace spargo::structure
