#include "runtime/ops/structure/filter.h"

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo {

using namespace structure;

Tensor filter(Context& context, const Tensor& tensor, const Tensor& keep, const Format& format) {
  require(tensor.isSparse() && keep.pattern() == tensor.pattern() && keep.type() == ElementType::I1,
          "a filter of ", describe(tensor), " needs flags of i1 over that very pattern, but got ",
          describe(keep));
  const IndexOps ops(context);
  Entries entries = entriesOf(ops, *tensor.pattern());
  const Indices flags = ops.gather(Indices::over(keep.values(), 1), entries.sources);
  const Indices kept = ops.select(flags.count, step::Outside{ops.read(flags), 0});
  // Sharing the pattern keeps its plans.
  if (kept.count == flags.count)
    return convert(context, tensor, format);
  for (Indices& coordinates : entries.coordinates)
    coordinates = ops.gather(coordinates, kept);
  entries.sources = ops.gather(entries.sources, kept);
  return arrange(ops, entries, mayRepeat(tensor.format()), tensor.type(), tensor.values(),
                 tensor.shape(), format);
}

}  // namespace spargo
