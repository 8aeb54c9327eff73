#include "frontend/expression/formats.h"

#include <algorithm>

#include "frontend/expression/arithmetic.h"
#include "llvm/ADT/STLExtras.h"

namespace spargo::frontend::expression {
namespace {

std::vector<std::string> namesOf(const std::vector<Word>& indices) {
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (const Word& index : indices)
    names.push_back(index.text);
  return names;
}

using AccessTest = llvm::function_ref<bool(const Node&)>;

/// Whether the node is zero wherever all the accesses that `bounds` accepts are.
bool vanishes(const Node& node, AccessTest bounds, AccessTest isSparse) {
  if (node.kind == Node::Kind::Number)
    return false;
  if (node.kind == Node::Kind::Access)
    return bounds(node);
  const auto vanishing = [&](const Node& operand) { return vanishes(operand, bounds, isSparse); };
  const auto isZero = [](const Node& operand) {
    return operand.kind == Node::Kind::Number && valueOf(operand) == 0;
  };
  if (node.is("pow"))
    return vanishing(node.operands[0]) && node.operands[1].kind == Node::Kind::Number &&
           valueOf(node.operands[1]) > 0;
  switch (findOperation(node.word.text)->zero) {
  case Zero::Never: return false;
  case Zero::IfAny: return llvm::any_of(node.operands, vanishing);
  case Zero::IfFirst:
    // Where a divisor is absent too, the quotient is NaN.
    return vanishing(node.operands.front()) && !vanishes(node.operands.back(), isSparse, isSparse);
  case Zero::IfChosen: {
    const Node &condition = node.operands[0], &ifTrue = node.operands[1],
               &ifFalse = node.operands[2];
    if (vanishing(condition) || vanishing(ifTrue))
      return vanishing(ifFalse) || isZero(ifFalse);
    return isZero(ifTrue) && vanishing(ifFalse);
  }
  case Zero::IfAll: break;
  }
  const auto count = llvm::count_if(node.operands, vanishing);
  return count > 0 && count + llvm::count_if(node.operands, isZero) == std::ssize(node.operands);
}

Format usualFormat(std::size_t rank, std::int32_t indexBytes) {
  return rank == 2 ? Format::csr(indexBytes) : Format::coo(rank, indexBytes);
}

}  // namespace

Format chooseFormat(const Step& step, const FormatOf& formatOf) {
  const std::size_t rank = step.indices.size();
  const auto isSparse = [&](const Node& access) { return !formatOf(access).isDense(); };
  const auto isMask = [&](const Node& access) {
    return isSparse(access) && std::ranges::is_permutation(namesOf(access.indices), step.indices);
  };
  std::vector<const Node*> tensors = accessesOf(step.value);
  std::erase_if(tensors, [](const Node* access) { return access->indices.empty(); });
  std::vector<const Node*> sparse;
  std::int32_t indexBytes = 4;
  for (const Node* access : tensors)
    if (isSparse(*access)) {
      sparse.push_back(access);
      indexBytes = std::max(indexBytes, formatOf(*access).coordinateBytes);
    }

  const bool reduces = indicesOf(step.value).size() > rank;
  if (reduces && (rank < 2 || step.combiner != "add"))
    return Format::dense();
  if (!vanishes(step.value, isMask, isSparse)) {
    const bool isSparseProduct = rank == 2 && tensors.size() > 1 &&
                                 sparse.size() == tensors.size() &&
                                 vanishes(step.value, isSparse, isSparse);
    return isSparseProduct ? Format::csr(indexBytes) : Format::dense();
  }

  // The result can share the pattern of an operand that is the only sparse one.
  const Node& first = *sparse.front();
  const Format& format = formatOf(first);
  const bool alone = llvm::all_of(sparse, [&](const Node* access) {
    return access->word.text == first.word.text &&
           namesOf(access->indices) == namesOf(first.indices);
  });
  if (alone && namesOf(first.indices) == step.indices && (!reduces || !format.isStructured()))
    return format;
  if (alone && format == Format::csr(format.coordinateBytes))
    return Format::csc(format.coordinateBytes);
  return usualFormat(rank, indexBytes);
}

}  // namespace spargo::frontend::expression
