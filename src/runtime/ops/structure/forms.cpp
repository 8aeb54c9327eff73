#include "runtime/ops/structure/forms.h"

#include <algorithm>

#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/level_walk.h"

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
                             const Format& format) {
  const Shape sizes = format.levelSizes(shape);
  return sortAndMerge(ops, levelKeys(ops, entries.coordinates, format), sizes, entries.sources);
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
                   const BufferRef& values, const Shape& shape, const Format& format) {
  const Form form = build(ops, entries, countOf(type, values), shape, format);
  return {type, form.pattern, form.values.apply(ops, type, values)};
}

Tensor scatter(const IndexOps& ops, const Entries& entries, bool mayRepeat, ElementType type,
               const BufferRef& values, const Shape& shape) {
  const std::int64_t elements = elementCount(shape);
  const std::int64_t count = entries.sources.count;
  DistinctEntries distinct{
      {linearIndex(ops, entries.coordinates, shape, count)}, entries.sources, Indices::iota(count)};
  if (mayRepeat)
    distinct = sortAndMerge(ops, distinct.keys, {elements}, entries.sources);
  const ValueMap map(distinct, countOf(type, values), distinct.keys[0], elements);
  return {type, shape, map.apply(ops, type, values)};
}

/// A dense array with these sizes, whose element is the one at the sum of index times stride.
BufferRef permuteElements(const IndexOps& ops, const Tensor& dense, const Shape& sizes,
                          const Shape& strides) {
  if (dense.valueCount() == 0)
    return dense.values();
  requireFewLevels(sizes.size());
  step::Permute permute{.elementBytes = static_cast<std::int32_t>(sizeOf(dense.type()))};
  for (std::size_t l = 0; l < sizes.size(); ++l) {
    if (sizes[l] == 1)
      continue;
    // Neighbours that are neighbours in the source too make one digit.
    const bool joins =
        permute.digits > 0 && permute.strides[permute.digits - 1] == strides[l] * sizes[l];
    const int digit = joins ? permute.digits - 1 : permute.digits++;
    permute.sizes[digit] = sizes[l] * (joins ? permute.sizes[digit] : 1);
    permute.strides[digit] = strides[l];
  }
  if (permute.digits <= 1)
    return dense.values();

  Context& context = ops.context();
  BufferRef result = Buffer::create(dense.values()->bytes());
  permute.in = dense.values()->device(context, Access::Read);
  permute.out = result->device(context, Access::Overwrite);
  if (permute.digits == 2) {
    context.device().kernels<StructureKernels>().copyMatrix(
        context, {permute.out, permute.sizes[1], 1},
        {permute.in, permute.strides[0], permute.strides[1]}, permute.sizes[0], permute.sizes[1],
        permute.elementBytes);
  } else {
    ops.forEach(dense.valueCount(), permute);
  }
  return result;
}

Shape rowMajorStrides(const Shape& sizes) {
  Shape strides(sizes.size(), 1);
  if (elementCount(sizes) > 0) {
    for (std::size_t d = sizes.size(); d-- > 1;)
      strides[d - 1] = strides[d] * sizes[d];
  }
  return strides;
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
  const DistinctEntries distinct = inLevelOrder(ops, entries, shape, format);
  entries = {};
  return build(ops, distinct, pattern.entries(), shape, format);
}

Tensor arrange(const IndexOps& ops, const Entries& entries, bool mayRepeat, ElementType type,
               const BufferRef& values, const Shape& shape, const Format& format) {
  if (format.isDense())
    return scatter(ops, entries, mayRepeat, type, values, shape);
  const DistinctEntries distinct = inLevelOrder(ops, entries, shape, format);
  if (!format.isStructured())
    return buildTensor(ops, distinct, type, values, shape, format);

  const std::int64_t count = distinct.runs.count;
  const BufferRef sums = ValueMap(distinct, countOf(type, values), Indices::iota(count), count)
                             .apply(ops, type, values);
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
    return {dense.type(), shape, permuteElements(ops, dense, shape, strides)};

  // With the elements in level order, the nonzeros come out sorted.
  const Shape sizes = format.levelSizes(shape);
  Shape levelStrides;
  for (const Level& level : format.levels) {
    levelStrides.push_back(strides[level.dimension] *
                           (level.part == LevelPart::Block ? level.blockSize : 1));
  }
  const BufferRef values = permuteElements(ops, dense, sizes, levelStrides);
  DistinctEntries nonzeros = findNonzeros(ops, dense.type(), values);
  const Shape weights = rowMajorStrides(sizes);
  for (std::size_t l = 0; l < sizes.size(); ++l)
    nonzeros.keys.push_back(ops.digit(nonzeros.sources, weights[l], sizes[l]));
  return buildTensor(ops, nonzeros, dense.type(), values, shape, format);
}

}  // namespace spargo::structure
