#include "runtime/ops/structure/join.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/entry_view.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/joint_patterns.h"
#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/merge.h"

namespace spargo {

using namespace structure;

namespace {

std::vector<JoinOperand> membersOf(const Join& join, std::int64_t set) {
  std::vector<JoinOperand> members;
  for (std::size_t operand = 0; operand < join.operands.size(); ++operand)
    if ((set >> operand & 1) != 0)
      members.push_back(join.operands[operand]);
  return members;
}

std::int64_t entriesOfOperands(const Join& join) {
  std::int64_t entries = 0;
  for (const JoinOperand& operand : join.operands)
    entries += operand.pattern->entries();
  return entries;
}

/// Each part also costs a pass over the operands, so it must not be smaller than they are.
TermTable joinPart(const IndexOps& ops, const Join& join, std::int64_t set, std::int64_t from,
                   std::int64_t leastRows = 0) {
  TermTable table(ops, join.sizes,
                  {from, std::max({join.termsPerPart, entriesOfOperands(join), leastRows})});
  table.joinAll(membersOf(join, set));
  return table;
}

TermTable listDistinct(const IndexOps& ops, const Join& join, std::int64_t set, Loops loops) {
  TermTable all = joinPart(ops, join, set, 0);
  std::erase_if(loops, [&](std::int32_t loop) { return !all.isBound(loop); });
  all.fold(loops);
  std::int64_t folded = all.rows();
  for (std::optional<std::int64_t> from = all.next(); from;) {
    TermTable part = joinPart(ops, join, set, *from);
    from = part.next();
    part.fold(loops);
    all.append(part);
    if (!from || all.rows() > 2 * folded) {
      all.fold(loops);
      folded = all.rows();
    }
  }
  return all;
}

/// `loops` are those of the join, in any order. The rows are distinct, and ascend along them.
TermTable listDistinct(const IndexOps& ops, const Join& join, const Loops& loops) {
  std::optional<TermTable> all;
  for (const std::int64_t set : join.cover) {
    TermTable more = listDistinct(ops, join, set, loops);
    more.expand(loops);
    if (all)
      all->append(more);
    else
      all.emplace(std::move(more));
  }
  if (!all) {
    all.emplace(ops, Shape(join.sizes.size(), 0), TermTable::Part());
    all->expand(loops);
  }
  all->fold(loops);
  return std::move(*all);
}

PatternRef patternOf(const IndexOps& ops, std::span<const Indices> coordinates, const Shape& shape,
                     const Format& format) {
  const DistinctEntries sorted =
      sortAndMerge(ops, levelKeys(ops, coordinates, format), format.levelSizes(shape),
                   Indices::iota(coordinates[0].count));
  return buildPattern(ops, shape, format, sorted.keys).pattern;
}

/// For each of the result's dimensions, the operand's that is the same loop. Empty unless each has
/// one, and the operand no others.
std::vector<std::int32_t> alignment(const Join& join, const JoinOperand& operand) {
  std::vector<std::int32_t> dimensions;
  for (const std::int32_t loop : join.loops) {
    const auto found = std::ranges::find(operand.indices, loop, &LinearIndex::plainLoop);
    if (found == operand.indices.end() || operand.indices.size() != join.loops.size())
      return {};
    dimensions.push_back(found - operand.indices.begin());
  }
  return dimensions;
}

PatternRef inFormat(Context& context, const PatternRef& pattern, Permutation permutation,
                    const Format& format) {
  return transpose(context, Tensor(ElementType::I1, pattern), permutation, format).pattern();
}

/// By the tuned kernel, along the dimension that the format stores first.
PatternRef mergeMatrices(Context& context, const Join& join, const Format& format) {
  const std::int32_t major = format.levels.front().dimension;
  const auto merge = [&](const PatternRef& left, const PatternRef& right, MergeKind kind) {
    return !left || left == right ? right : mergePatterns(context, left, right, kind).pattern;
  };
  PatternRef all;
  for (const std::int64_t set : join.cover) {
    PatternRef common;
    for (const JoinOperand& operand : membersOf(join, set)) {
      const bool transposed = alignment(join, operand)[major] == 1;
      common = merge(common, csrView(context, operand.pattern, transposed).pattern,
                     MergeKind::Intersection);
    }
    all = merge(all, common, MergeKind::Union);
  }
  return inFormat(context, all, std::array{major, 1 - major}, format);
}

/// Null unless the operands all have just the result's loops, and there is a short way.
PatternRef mergeAligned(Context& context, const Join& join, const Format& format) {
  const auto isAligned = [&](const JoinOperand& one) { return !alignment(join, one).empty(); };
  if (join.cover.empty() || std::ranges::count(join.cover, 0) > 0 ||
      !std::ranges::all_of(join.operands, isAligned))
    return nullptr;
  const JoinOperand& first = join.operands.front();
  if (std::ranges::all_of(join.operands, [&](const JoinOperand& one) {
        return one.pattern == first.pattern && one.indices == first.indices;
      }))
    return inFormat(context, first.pattern, alignment(join, first), format);
  const Level& major = format.levels.front();
  const bool affordsRows =
      major.kind == LevelKind::Dense ||
      affordsPositions(join.sizes[join.loops[major.dimension]], entriesOfOperands(join));
  return join.loops.size() == 2 && affordsRows ? mergeMatrices(context, join, format) : nullptr;
}

JointKey keyOf(Joint joint, const Join& join, const Format& format = {}) {
  const PatternRef& first = join.operands.front().pattern;
  JointKey key{.joint = joint, .first = first, .second = first, .format = format};
  const auto add = [&](const auto& numbers) {
    key.recipe.push_back(std::ssize(numbers));
    key.recipe.insert(key.recipe.end(), numbers.begin(), numbers.end());
  };
  add(join.sizes);
  add(join.cover);
  add(join.loops);
  for (const JoinOperand& operand : join.operands) {
    key.others.push_back(operand.pattern);
    for (const LinearIndex& index : operand.indices) {
      add(index.factors);
      key.recipe.push_back(index.offset);
    }
  }
  return key;
}

/// Whether the parts of a join can share no iteration.
bool hasDisjointParts(const Join& join) {
  for (const JoinOperand& operand : join.operands)
    for (const LinearIndex& index : operand.indices)
      for (std::int32_t loop = 0; loop < std::ssize(join.sizes); ++loop)
        if (index.factors[loop] != 0 && std::ranges::count(join.loops, loop) == 0)
          return false;
  return join.cover.size() == 1;
}

JoinOperand overFirstLoops(const Join& join, const PatternRef& pattern) {
  JoinOperand operand{pattern, {}};
  for (std::size_t dimension = 0; dimension < pattern->shape().size(); ++dimension)
    operand.indices.push_back(LinearIndex::of(join.loops[dimension], join.sizes.size()));
  return operand;
}

Terms findTerms(const IndexOps& ops, const Join& join, const PatternRef& groups,
                std::optional<std::int64_t> from) {
  const bool inParts = from && hasDisjointParts(join);
  TermTable table = inParts
                        ? joinPart(ops, join, join.cover[0], *from, groups ? groups->entries() : 0)
                        : listDistinct(ops, join, join.loops);
  table.expand(join.loops);
  Shape shape = permuted(join.sizes, join.loops);
  std::vector<Indices> coordinates;
  if (groups) {
    coordinates.push_back(table.rankIn(overFirstLoops(join, groups)));
    shape.insert(shape.begin(), groups->entries());
  }
  for (Indices& column : table.columnsOf(join.loops))
    coordinates.push_back(std::move(column));
  const std::int32_t width = ops.widthFor(std::max(std::ranges::max(shape), table.rows()));
  return {patternOf(ops, coordinates, shape, Format::coo(std::ssize(shape), width)),
          inParts ? table.next() : std::nullopt};
}

}  // namespace

PatternRef joinedPattern(Context& context, const Join& join, const Format& format) {
  if (PatternRef merged = mergeAligned(context, join, format))
    return merged;
  std::optional<JointKey> key;
  if (!join.operands.empty())
    if (const auto kept = recall(context, key.emplace(keyOf(Joint::Pattern, join, format))))
      return kept->pattern;

  const OutsideCapture outside;
  const IndexOps ops(context);
  Loops byLevel;
  for (const Level& level : format.levels)
    if (std::ranges::count(byLevel, join.loops[level.dimension]) == 0)
      byLevel.push_back(join.loops[level.dimension]);
  const std::vector<Indices> coordinates = listDistinct(ops, join, byLevel).columnsOf(join.loops);
  PatternRef pattern = patternOf(ops, coordinates, permuted(join.sizes, join.loops), format);
  if (key)
    remember(context, *key, {pattern});
  return pattern;
}

Terms listTerms(Context& context, const Join& join, const PatternRef& groups,
                std::optional<std::int64_t> from) {
  // Only a list that is whole is kept.
  std::optional<JointKey> key;
  if (!join.operands.empty() && from.value_or(0) == 0) {
    key = keyOf(Joint::Terms, join);
    key->second = groups ? groups : key->first;
    key->recipe.push_back(groups != nullptr);
    if (const auto kept = recall(context, *key))
      return {kept->pattern, std::nullopt};
  }
  const OutsideCapture outside;
  Terms terms = findTerms(IndexOps(context), join, groups, from);
  if (key && !terms.next && terms.pattern->entries() <= join.termsPerPart + entriesOfOperands(join))
    remember(context, *key, {terms.pattern});
  return terms;
}

}  // namespace spargo
