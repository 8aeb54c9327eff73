#include "frontend/expression/formats.h"

#include <algorithm>

#include "compiler/analysis/absence.h"

using namespace mlir;

namespace spargo::frontend::expression {

Format chooseFormat(const Step& step, ArrayRef<Input> inputs, Value term) {
  const std::size_t rank = step.indices.size();
  const bool reduces = indicesOf(step.value).size() > rank;
  SmallVector<Value> sparse, masks;
  const Input* lastSparse = nullptr;
  std::int32_t indexBytes = 4;
  for (const Input& input : inputs) {
    if (input.tensor.operand.format.isDense())
      continue;
    lastSparse = &input;
    sparse.push_back(input.element);
    if (std::ranges::is_permutation(input.indices, step.indices))
      masks.push_back(input.element);
    indexBytes = std::max(indexBytes, input.tensor.operand.format.coordinateBytes);
  }
  if (!lastSparse || (reduces && (rank < 2 || step.combiner != "add")))
    return Format::dense();

  if (masks.empty() || !compiler::vanishesWithout(term, masks, sparse)) {
    const bool isSparseProduct =
        rank == 2 && sparse.size() > 1 && compiler::vanishesWithout(term, sparse, sparse) &&
        llvm::all_of(inputs, [](const Input& input) {
          return input.indices.empty() || !input.tensor.operand.format.isDense();
        });
    return isSparseProduct ? Format::csr(indexBytes) : Format::dense();
  }

  // The result can share the pattern of an operand that is the only sparse one.
  const Format& format = lastSparse->tensor.operand.format;
  if (sparse.size() == 1 && lastSparse->indices == step.indices &&
      (!reduces || !format.isStructured()))
    return format;
  if (sparse.size() == 1 && format == Format::csr(format.coordinateBytes))
    return Format::csc(format.coordinateBytes);
  return rank == 2 ? Format::csr(indexBytes) : Format::coo(rank, indexBytes);
}

}  // namespace spargo::frontend::expression
