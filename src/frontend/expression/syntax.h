// Index expressions (docs/expressions.md) as they are written.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compiler/export.h"
#include "support/error.h"

namespace spargo::frontend::expression {

struct Word {
  std::string text;
  std::size_t column = 0;  ///< From 0.
};

struct Node {
  enum class Kind { Number, Access, Operation };

  Kind kind = Kind::Number;
  /// The digits, the operand's name, or the operation's. Operators have names too, as "add".
  Word word;
  std::vector<Word> indices;
  std::vector<Node> operands;

  bool is(std::string_view operation) const {
    return kind == Kind::Operation && word.text == operation;
  }
};

struct Statement {
  std::string text;  ///< Empty for one that was never written.
  Node result;
  /// The operation that combines the terms over indices that the result lacks.
  std::string combiner;
  Node value;
  /// Whether there is a term only where all sparse operands store an entry.
  bool overStored = false;

  /// An error that shows the text, with a caret under the column.
  template <typename... Parts>
  [[noreturn]] void failAt(std::size_t column, const Parts&... parts) const {
    require(!text.empty(), parts...);
    constexpr std::size_t kShownOnEachSide = 100;
    const std::size_t first = column > kShownOnEachSide ? column - kShownOnEachSide : 0;
    fail(ErrorKind::InvalidInput, "column ", column + 1, ": ", parts..., "\n  ",
         text.substr(first, 2 * kShownOnEachSide), "\n  ", std::string(column - first, ' '), "^");
  }
};

SPARGO_COMPILER_API Statement parse(const std::string& text);

/// The accesses below a node, from left to right.
SPARGO_COMPILER_API std::vector<const Node*> accessesOf(const Node& node);

}  // namespace spargo::frontend::expression
