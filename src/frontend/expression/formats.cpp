#include "frontend/expression/formats.h"

#include <algorithm>
#include <functional>

#include "compiler/analysis/absence.h"
#include "support/format_names.h"

using namespace mlir;

namespace spargo::frontend::expression {
namespace {

using Inputs = SmallVector<const Input*>;

const Format& formatOf(const Input* input) { return input->tensor.operand.format; }

bool anyHas(const Inputs& inputs, const std::string& index) {
  return llvm::any_of(inputs,
                      [&](const Input* one) { return llvm::is_contained(one->indices, index); });
}

/// For a step whose term is absent wherever all of the sparse inputs are.
bool staysSparse(const Step& step, const Inputs& sparse, const Inputs& dense, Value term) {
  const std::vector<std::string> loops = indicesOf(step.value);
  const auto isKept = [&](const std::string& index) {
    return llvm::is_contained(step.indices, index);
  };
  if (loops.size() == step.indices.size())
    return true;
  if (step.combiner != "add" && !step.overStored)
    return false;
  // A sum into a vector is dense, unless it is a sparse matrix times a sparse vector.
  if (step.indices.size() < 2)
    return step.indices.size() == 1 && dense.empty() &&
           llvm::any_of(sparse, [](const Input* one) { return one->indices.size() == 1; });

  SmallVector<Value> elements, masks;
  for (const Input* input : sparse) {
    elements.push_back(input->element);
    if (llvm::all_of(input->indices, isKept) && input->indices.size() > 1)
      masks.push_back(input->element);
  }
  if (!masks.empty() && compiler::vanishesWithout(term, masks, elements))
    return true;

  // Summing over a sparse index fills one dimension, as in an SpMM, but seldom two. A dense matrix
  // between two sparse ones does.
  const auto keepsTwo = [&](const Inputs& inputs) {
    return llvm::count_if(step.indices, [&](const std::string& index) {
             return anyHas(inputs, index) && !anyHas(dense, index);
           }) > 1;
  };
  const auto links = [&](const Input* one) {
    return llvm::count_if(one->indices, std::not_fn(isKept)) > 1;
  };
  return llvm::any_of(sparse, [&](const Input* one) { return keepsTwo({one}); }) ||
         (keepsTwo(sparse) && llvm::none_of(dense, links));
}

/// A result gets a position for each of its rows or columns only if an input has those too.
Format nearestFormat(const Step& step, const Inputs& sparse) {
  const std::size_t rank = step.indices.size();
  std::int32_t bytes = 4;
  for (const Input* input : sparse)
    bytes = std::max(bytes, formatOf(input).coordinateBytes);
  const Input* withoutPositions = nullptr;
  for (const Input* input : sparse) {
    const Level& first = formatOf(input).levels.front();
    if (first.kind != LevelKind::Dense)
      withoutPositions = withoutPositions ? withoutPositions : input;
    else if (rank == 2 && input->indices[first.dimension] == step.indices[0])
      return Format::csr(bytes);
    else if (rank == 2 && input->indices[first.dimension] == step.indices[1] &&
             formatOf(input).levels.size() == 2)
      return Format::csc(bytes);
  }
  if (rank == 2 && !withoutPositions)
    return Format::csr(bytes);
  const bool hasFibres = withoutPositions && withoutPositions->indices.size() > 1 &&
                         formatOf(withoutPositions).levels[1].kind == LevelKind::Compressed;
  return parseFormat(concat(hasFibres ? "csf/" : "coo/", 8 * bytes), rank);
}

}  // namespace

Format chooseFormat(const Step& step, ArrayRef<Input> inputs, Value term) {
  Inputs sparse, dense;
  SmallVector<Value> elements;
  for (const Input& input : inputs) {
    if (!formatOf(&input).isDense()) {
      sparse.push_back(&input);
      elements.push_back(input.element);
    } else if (!input.indices.empty()) {
      dense.push_back(&input);
    }
  }
  if (sparse.empty() || !compiler::vanishesWithout(term, elements, elements) ||
      !staysSparse(step, sparse, dense, term))
    return Format::dense();

  // The result can share the pattern of an operand that is the only sparse one.
  const bool reduces = indicesOf(step.value).size() > step.indices.size();
  if (sparse.size() == 1 && sparse[0]->indices == step.indices &&
      (!reduces || !formatOf(sparse[0]).isStructured()))
    return formatOf(sparse[0]);
  return nearestFormat(step, sparse);
}

}  // namespace spargo::frontend::expression
