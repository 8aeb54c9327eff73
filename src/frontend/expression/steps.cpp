#include "frontend/expression/steps.h"

#include <algorithm>
#include <utility>

#include "llvm/ADT/STLExtras.h"

namespace spargo::frontend::expression {
namespace {

using Indices = std::vector<std::string>;

bool uses(const Node& node, const std::string& index) {
  return llvm::is_contained(indicesOf(node), index);
}

/// Whether the node is a product in which two or more factors have the index.
bool contracts(const Node& node, const std::string& index) {
  return llvm::count_if(factorsOf(node), [&](const Node* factor) { return uses(*factor, index); }) >
         1;
}

/// Whether every use of the index lies in a product that contracts it.
bool isContracted(const Node& node, const std::string& index) {
  if (node.kind == Node::Kind::Access)
    return !uses(node, index);
  return contracts(node, index) || llvm::all_of(node.operands, [&](const Node& operand) {
           return isContracted(operand, index);
         });
}

class Cutter {
public:
  explicit Cutter(const Statement& statement) : statement_(statement) {
    for (const Word& index : statement.result.indices)
      kept_.push_back(index.text);
  }

  std::vector<Step> cut() && {
    Node value = statement_.value;
    if (statement_.combiner == "add" && !statement_.overStored) {
      sumTerms(value);
      // A sum that is the whole value needs no step to copy it.
      if (value.kind == Node::Kind::Access && !steps_.empty()) {
        value = std::move(steps_.back().value);
        steps_.pop_back();
      }
    }
    steps_.push_back({statement_.result.word.text, kept_, statement_.combiner, std::move(value),
                      statement_.overStored});
    return std::move(steps_);
  }

private:
  void sumTerms(Node& node) {
    if (node.is("add") || node.is("sub")) {
      for (Node& term : node.operands)
        sumTerms(term);
      return;
    }
    Indices inner, outer;
    for (const std::string& index : indicesOf(node))
      if (!llvm::is_contained(kept_, index))
        (isContracted(node, index) && !contracts(node, index) ? inner : outer).push_back(index);
    sumWithin(node, inner);
    sum(node, outer);
  }

  /// Sums each index at the outermost products below the node that contract it.
  void sumWithin(Node& node, const Indices& indices) {
    for (Node& operand : node.operands) {
      Indices here, below;
      for (const std::string& index : indices)
        (contracts(operand, index) ? here : below).push_back(index);
      sumWithin(operand, below);
      sum(operand, here);
    }
  }

  /// Makes a step of the node, and puts a read of its result in its place.
  void sum(Node& node, const Indices& summed) {
    if (summed.empty())
      return;
    // No operand can have such a name.
    Node read{Node::Kind::Access, {concat("sum.", steps_.size()), node.word.column}};
    // In the result's order, so that the next step need not transpose.
    Indices indices = kept_;
    std::erase_if(indices, [&](const std::string& index) { return !uses(node, index); });
    for (const std::string& index : indicesOf(node))
      if (!llvm::is_contained(summed, index) && !llvm::is_contained(kept_, index))
        indices.push_back(index);
    for (const std::string& index : indices)
      read.indices.push_back({index, node.word.column});
    std::string name = read.word.text;
    steps_.push_back({std::move(name), indices, "add", std::exchange(node, std::move(read))});
  }

  const Statement& statement_;
  Indices kept_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> stepsOf(const Statement& statement) { return Cutter(statement).cut(); }

std::vector<std::string> indicesOf(const Node& node) {
  Indices indices;
  for (const Node* access : accessesOf(node))
    for (const Word& index : access->indices)
      if (!llvm::is_contained(indices, index.text))
        indices.push_back(index.text);
  return indices;
}

std::vector<const Node*> factorsOf(const Node& node) {
  if (!node.is("mul"))
    return {&node};
  std::vector<const Node*> factors = factorsOf(node.operands[0]);
  llvm::append_range(factors, factorsOf(node.operands[1]));
  return factors;
}

}  // namespace spargo::frontend::expression
