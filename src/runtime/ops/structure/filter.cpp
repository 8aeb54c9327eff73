#include "runtime/ops/structure/filter.h"

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/selection.h"

namespace spargo {

using namespace structure;

Tensor filter(Context& context, const Tensor& tensor, const Tensor& keep, const Format& format) {
  require(tensor.isSparse() && keep.pattern() == tensor.pattern() && keep.type() == ElementType::I1,
          "a filter of ", describe(tensor), " needs flags of i1 over that very pattern, but got ",
          describe(keep));
  const IndexOps ops(context);
  Selection selection(ops, tensor);
  const Indices flags = ops.gather(Indices::over(keep.values(), 1), selection.sources());
  const Indices kept = ops.select(flags.count, step::Outside{ops.read(flags), 0});
  // Sharing the pattern keeps its plans.
  if (kept.count == flags.count)
    return convert(context, tensor, format);
  selection.keep(kept);
  return selection.build(format);
}

}  // namespace spargo
