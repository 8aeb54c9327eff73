#include "frontend/expression/sizes.h"

#include <algorithm>
#include <map>
#include <set>

namespace spargo::frontend::expression {
namespace {

Operand* find(std::span<Operand> operands, const std::string& name) {
  const auto found = std::ranges::find(operands, name, &Operand::name);
  return found == operands.end() ? nullptr : &*found;
}

void checkResult(const Statement& statement, std::span<const Node* const> accesses) {
  std::set<std::string> read, written;
  for (const Node* access : accesses) {
    if (access->word.text == statement.result.word.text)
      statement.failAt(access->word.column, access->word.text,
                       " is the result; give the old tensor a name of its own");
    for (const Word& index : access->indices)
      read.insert(index.text);
  }
  for (const Word& index : statement.result.indices) {
    if (!written.insert(index.text).second)
      statement.failAt(index.column, "the result has the index ", index.text, " twice");
    if (!read.contains(index.text))
      statement.failAt(index.column, "no operand has the index ", index.text);
  }
}

void checkRank(const Statement& statement, const Node& access, const Operand* operand) {
  const Word& name = access.word;
  if (!operand)
    statement.failAt(name.column, name.text, " is neither an operand nor a function");
  if (const std::size_t rank = operand->shape.size(); rank != access.indices.size())
    statement.failAt(name.column, name.text, " has ", rank,
                     rank == 1 ? " dimension" : " dimensions", ", but is given ",
                     access.indices.size(), access.indices.size() == 1 ? " index" : " indices");
}

}  // namespace

Shape inferSizes(const Statement& statement, std::span<Operand> operands) {
  std::vector<const Node*> accesses = accessesOf(statement.value);
  checkResult(statement, accesses);
  if (find(operands, statement.result.word.text))
    accesses.push_back(&statement.result);

  struct Known {
    std::int64_t size;
    std::string operand;
  };
  std::map<std::string, Known> known;
  std::set<const Operand*> used;
  for (const Node* access : accesses) {
    const Operand* operand = find(operands, access->word.text);
    checkRank(statement, *access, operand);
    used.insert(operand);
    for (std::size_t dimension = 0; dimension < access->indices.size(); ++dimension) {
      const Word& index = access->indices[dimension];
      const std::int64_t size = operand->shape[dimension];
      if (size < 0)
        continue;
      const Known& first = known.try_emplace(index.text, size, operand->name).first->second;
      if (first.size != size)
        statement.failAt(index.column, "the index ", index.text, " has size ", size, " in ",
                         operand->name, ", but ", first.size, " in ", first.operand);
    }
  }
  for (const Operand& operand : operands) {
    require(find(operands, operand.name) == &operand, operand.name, " is given twice");
    require(used.contains(&operand), operand.name, " is not in the expression ", statement.text);
  }

  for (const Node* access : accesses) {
    Shape& shape = find(operands, access->word.text)->shape;
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension)
      if (const auto found = known.find(access->indices[dimension].text); found != known.end())
        shape[dimension] = found->second.size;
  }
  Shape result;
  for (const Word& index : statement.result.indices)
    result.push_back(known.contains(index.text) ? known.at(index.text).size : -1);
  return result;
}

}  // namespace spargo::frontend::expression
