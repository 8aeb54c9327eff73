#include "runtime/ops/structure/merge.h"

#include <cstdint>

#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/joint_patterns.h"

namespace spargo {

MergedPattern mergePatterns(Context& context, const PatternRef& left, const PatternRef& right,
                            MergeKind kind) {
  require(left->shape() == right->shape(), "cannot merge a ", describe(left->shape()),
          " matrix with a ", describe(right->shape()), " one: their shapes must be equal");

  const JointKey key{kind == MergeKind::Union ? Joint::Union : Joint::Intersection, left, right};
  std::optional<JointPattern> merged = recall(context, key);
  if (!merged) {
    const OutsideCapture outside;
    const bool wide = hasWideIndices(*left) || hasWideIndices(*right) ||
                      left->entries() + right->entries() > INT32_MAX;
    const PatternRef first = widenIf(wide, context, left), second = widenIf(wide, context, right);
    merged =
        jointPattern(left->shape(), wide,
                     context.device().kernels<SpgemmKernels>().merge(
                         context, csrOperand(context, *first), csrOperand(context, *second), kind));
    remember(context, key, *merged);
  }
  return {merged->pattern, merged->leftPlaces, merged->rightPlaces};
}

}  // namespace spargo
