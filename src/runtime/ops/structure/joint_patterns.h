// Patterns that follow from several others: how they are built, and how they are kept for reuse.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/spgemm.h"

namespace spargo {

enum class Joint { Union, Intersection, Product, MaskedProduct, Pattern, Terms };

struct JointPattern {
  PatternRef pattern;
  BufferRef leftPlaces, rightPlaces;
  ProductProfile profile;
};

/// The patterns that a joint pattern follows from. It is kept with the first.
struct JointKey {
  Joint joint;
  PatternRef first, second;
  PatternRef third = second;
  // Those of a join have any number of patterns, and more that tells them apart.
  std::vector<PatternRef> others;
  std::vector<std::int64_t> recipe;
  Format format;
};

/// What `remember` was given for this key, unless it has since made room for newer patterns or
/// been dropped for lack of memory.
std::optional<JointPattern> recall(Context& context, const JointKey& key);
void remember(Context& context, const JointKey& key, const JointPattern& result);

PatternRef csrPattern(Shape shape, bool wideIndices, std::int64_t entries, DeviceMemory positions,
                      DeviceMemory coordinates);
JointPattern jointPattern(Shape shape, bool wideIndices, MergedArrays arrays);

}  // namespace spargo
