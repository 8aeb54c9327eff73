#include "runtime/ops/structure/joint_patterns.h"

#include <algorithm>
#include <list>
#include <memory>
#include <utility>
#include <vector>

namespace spargo {
namespace {

/// Of each kind. It bounds what a pattern holds when it meets ever new partners.
constexpr std::size_t kMostKeptPatterns = 4;

/// A result's arrays are held from the start, but its Pattern only once it has been asked for
/// again. A Pattern holds its own results, so the first pattern of a chain x = x a would otherwise
/// keep every later one alive.
struct KeptPattern {
  std::vector<std::weak_ptr<const Pattern>> partners;
  std::vector<std::int64_t> recipe;
  Shape shape;
  Format format;
  std::vector<LevelStorage> levels;
  std::int64_t entries;
  std::weak_ptr<const Pattern> firstHandedOut;
  JointPattern result;  ///< Its pattern is null until the first recall.
};

/// The most recently used first.
using KeptPatterns = std::list<KeptPattern>;

std::shared_ptr<KeptPatterns> keptFor(Context& context, const JointKey& key) {
  // No kernel writes these, so captured graphs share them with other calls.
  const OutsideCapture outside;
  return key.first->plans(context).obtain<KeptPatterns>(static_cast<std::int64_t>(key.joint),
                                                        [] { return KeptPatterns(); });
}

std::vector<PatternRef> partnersOf(const JointKey& key) {
  std::vector<PatternRef> partners = {key.second, key.third};
  partners.insert(partners.end(), key.others.begin(), key.others.end());
  return partners;
}

BufferRef adoptWhole(DeviceMemory memory) {
  const std::size_t bytes = memory.bytes();
  return Buffer::adopt(std::move(memory), bytes);
}

}  // namespace

std::optional<JointPattern> recall(Context& context, const JointKey& key) {
  const auto kept = keptFor(context, key);
  using Partner = std::weak_ptr<const Pattern>;
  kept->remove_if([](const KeptPattern& item) {
    return std::ranges::any_of(item.partners, [](const Partner& one) { return one.expired(); });
  });
  const std::vector<PatternRef> partners = partnersOf(key);
  const auto found = std::ranges::find_if(*kept, [&](const KeptPattern& item) {
    return std::ranges::equal(item.partners, partners, {},
                              [](const Partner& one) { return one.lock(); }) &&
           item.recipe == key.recipe && (key.format.isDense() || item.format == key.format);
  });
  if (found == kept->end())
    return std::nullopt;

  kept->splice(kept->begin(), *kept, found);
  PatternRef& pattern = found->result.pattern;
  if (!pattern)
    pattern = found->firstHandedOut.lock();
  if (!pattern)
    pattern = std::make_shared<Pattern>(found->shape, found->format, found->levels, found->entries);
  return found->result;
}

void remember(Context& context, const JointKey& key, const JointPattern& result) {
  const auto kept = keptFor(context, key);
  const Pattern& pattern = *result.pattern;
  const std::vector<PatternRef> partners = partnersOf(key);
  kept->push_front({{partners.begin(), partners.end()},
                    key.recipe,
                    pattern.shape(),
                    pattern.format(),
                    pattern.levels(),
                    pattern.entries(),
                    result.pattern,
                    result});
  kept->front().result.pattern.reset();
  if (kept->size() > kMostKeptPatterns)
    kept->pop_back();
}

PatternRef csrPattern(Shape shape, bool wideIndices, std::int64_t entries, DeviceMemory positions,
                      DeviceMemory coordinates) {
  std::vector<LevelStorage> levels = {
      {}, {adoptWhole(std::move(positions)), adoptWhole(std::move(coordinates))}};
  return std::make_shared<Pattern>(std::move(shape), Format::csr(wideIndices ? 8 : 4),
                                   std::move(levels), entries);
}

JointPattern jointPattern(Shape shape, bool wideIndices, MergedArrays arrays) {
  return {csrPattern(std::move(shape), wideIndices, arrays.entries, std::move(arrays.positions),
                     std::move(arrays.coordinates)),
          adoptWhole(std::move(arrays.leftPlaces)), adoptWhole(std::move(arrays.rightPlaces))};
}

}  // namespace spargo
