// Cuts an index expression into steps, each of which is one linalg op.
#pragma once

#include <string>
#include <vector>

#include "frontend/expression/syntax.h"

namespace spargo::frontend::expression {

/// result(indices) = value, combined over the value's other indices. Later steps read the result.
struct Step {
  std::string result;
  std::vector<std::string> indices;
  std::string combiner;
  Node value;
  bool overStored = false;  ///< As in a Statement.
};

/// The last step gives the statement's result.
std::vector<Step> stepsOf(const Statement& statement);

/// The indices below a node, in the order of their first use.
std::vector<std::string> indicesOf(const Node& node);

/// The factors of a product, however it is bracketed. Any other node is its own factor.
std::vector<const Node*> factorsOf(const Node& node);

}  // namespace spargo::frontend::expression
