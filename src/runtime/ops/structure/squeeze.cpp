#include "runtime/ops/structure/squeeze.h"

#include <algorithm>

#include "runtime/ops/structure/entry_view.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/join.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo::structure {

bool Squeeze::isNeeded(std::span<const Matrix> matrices) {
  std::int64_t stored = 0, longest = 0;
  for (const Matrix& matrix : matrices) {
    const std::vector<Level>& levels = matrix.tensor.format().levels;
    stored += matrix.tensor.valueCount();
    if (!levels.empty() && levels.front().kind == LevelKind::Dense)
      stored += matrix.tensor.size(levels.front().dimension);
    longest = std::max({longest, matrix.tensor.size(0), matrix.tensor.size(1)});
  }
  return !affordsPositions(longest, stored);
}

Squeeze::Squeeze(Context& context, std::span<const Matrix> matrices) : ops_(context) {
  for (std::int32_t loop = 0; loop < std::ssize(sizes_); ++loop) {
    Join join{.sizes = Shape(sizes_.size()), .loops = {loop}};
    bool isDense = false;
    for (const auto& [tensor, loops] : matrices) {
      if (std::ranges::count(loops, loop) == 0)
        continue;
      isDense |= !tensor.isSparse();
      join.cover.push_back(std::int64_t{1} << join.operands.size());
      JoinOperand& operand = join.operands.emplace_back(tensor.pattern());
      for (const std::size_t dimension : {0, 1}) {
        join.sizes[loops[dimension]] = tensor.size(dimension);
        operand.indices.push_back(LinearIndex::of(loops[dimension], sizes_.size()));
      }
    }
    sizes_[loop] = join.sizes[loop];
    indices_[loop] =
        isDense ? Indices::iota(sizes_[loop])
                : Indices::over(
                      joinedPattern(context, join, Format::coo(1, 8))->levels()[0].coordinates, 8);
  }
}

Tensor Squeeze::apply(const Matrix& matrix) const {
  const Tensor& tensor = matrix.tensor;
  Entries entries = entriesOf(ops_, *tensor.pattern());
  Shape shape;
  for (const std::size_t dimension : {0, 1}) {
    const Indices& used = indices_[matrix.loops[dimension]];
    Indices& coordinates = entries.coordinates[dimension];
    if (!used.isIota())
      coordinates = ops_.match(used, tensor.size(dimension), coordinates);
    shape.push_back(used.count);
  }
  return arrange(ops_, entries, mayRepeat(tensor.format()), tensor.type(), tensor.values(), shape,
                 Format::csr(8));
}

Tensor Squeeze::undo(const Matrix& matrix, const Format& format) const {
  Entries entries = entriesOf(ops_, *matrix.tensor.pattern());
  for (const std::size_t dimension : {0, 1})
    entries.coordinates[dimension] =
        ops_.gather(indices_[matrix.loops[dimension]], entries.coordinates[dimension]);
  return arrange(ops_, entries, false, matrix.tensor.type(), matrix.tensor.values(),
                 {sizes_[matrix.loops[0]], sizes_[matrix.loops[1]]}, format);
}

}  // namespace spargo::structure
