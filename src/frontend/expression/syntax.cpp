#include "frontend/expression/syntax.h"

#include <algorithm>
#include <utility>

#include "frontend/expression/operations.h"
#include "llvm/ADT/StringExtras.h"

namespace spargo::frontend::expression {
namespace {

/// Every walk over an expression recurses.
constexpr int kMostFactors = 500;

struct Infix {
  std::string_view symbol, name;
  int precedence;
};
constexpr int kPowerPrecedence = 4;
/// Longer symbols come before those that they start with.
constexpr Infix kInfixes[] = {{"==", "eq", 1},  {"!=", "ne", 1}, {"<=", "le", 1}, {">=", "ge", 1},
                              {"<", "lt", 1},   {">", "gt", 1},  {"+", "add", 2}, {"-", "sub", 2},
                              {"**", "pow", 4}, {"^", "pow", 4}, {"*", "mul", 3}, {"/", "div", 3}};
constexpr std::pair<std::string_view, std::string_view> kAssignments[] = {
    {"=", "add"}, {"max=", "max"}, {"min=", "min"}, {"prod=", "mul"}};

Node operation(Word name, std::vector<Node> operands) {
  return {Node::Kind::Operation, std::move(name), {}, std::move(operands)};
}

class Parser {
public:
  explicit Parser(std::string text) {
    // The caret needs one line of single columns.
    std::ranges::replace_if(text, llvm::isSpace, ' ');
    statement_.text = std::move(text);
  }

  Statement parse() && {
    statement_.result = access(name("the result's name"));
    const auto* assignment = std::ranges::find_if(
        kAssignments, [&](const auto& candidate) { return take(candidate.first); });
    if (assignment == std::end(kAssignments))
      expected("'='");
    statement_.combiner = assignment->second;
    statement_.value = infix(1);
    if (!rest().empty())
      expected("an operator");
    return std::move(statement_);
  }

private:
  llvm::StringRef rest() {
    at_ = std::min(statement_.text.find_first_not_of(' ', at_), statement_.text.size());
    return llvm::StringRef(statement_.text).substr(at_);
  }

  bool take(std::string_view symbol) {
    const bool found = rest().starts_with(symbol);
    at_ += found ? symbol.size() : 0;
    return found;
  }

  Word takeWord(std::size_t length) {
    return {statement_.text.substr(at_, length), std::exchange(at_, at_ + length)};
  }

  [[noreturn]] void expected(std::string_view what) {
    const llvm::StringRef next = rest();
    statement_.failAt(at_, "expected ", what,
                      next.empty()                  ? ", but the expression ends"
                      : llvm::isPrint(next.front()) ? concat(", but found '", next.front(), "'")
                                                    : ", but found a character outside ASCII");
  }

  Word name(std::string_view what) {
    const llvm::StringRef word =
        rest().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (word.empty() || llvm::isDigit(word.front()))
      expected(what);
    return takeWord(word.size());
  }

  Node number() {
    const llvm::StringRef text = rest();
    std::size_t length =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '.'; }).size();
    if (llvm::toLower(text[length - 1]) == 'e' && text.substr(length).find_first_of("+-") == 0)
      length += 1 + text.substr(length + 1).take_while(llvm::isAlnum).size();
    const Word word = takeWord(length);
    if (double value = 0; llvm::StringRef(word.text).getAsDouble(value))
      statement_.failAt(word.column, "'", word.text, "' is not a number");
    return {Node::Kind::Number, word};
  }

  /// Reads the items of a list whose opening bracket has been taken.
  template <typename ReadItem>
  void list(const ReadItem& readItem) {
    if (take(")"))
      return;
    do
      readItem();
    while (take(","));
    if (!take(")"))
      expected("',' or ')'");
  }

  Node access(Word tensor) {
    Node node{Node::Kind::Access, std::move(tensor)};
    if (take("("))
      list([&] { node.indices.push_back(name("the name of an index")); });
    else if (rest().starts_with("["))
      statement_.failAt(at_, "indices go in round brackets, as in ", node.word.text, "(i,j)");
    return node;
  }

  Node call(const Operation& called, Word name) {
    Node node = operation(std::move(name), {});
    list([&] { node.operands.push_back(infix(1)); });
    if (std::ssize(node.operands) != called.arity)
      statement_.failAt(node.word.column, called.name, " takes ", called.arity,
                        called.arity == 1 ? " argument" : " arguments", ", but has ",
                        node.operands.size());
    return node;
  }

  Node factor() {
    const llvm::StringRef next = rest();
    const std::size_t column = at_;
    if (++factors_ > kMostFactors)
      statement_.failAt(column, "an expression may have ", kMostFactors, " factors at most");
    if (take("-")) {
      Node negated = infix(kPowerPrecedence);
      if (negated.kind == Node::Kind::Number && negated.word.text.front() != '-')
        return {Node::Kind::Number, {"-" + negated.word.text, column}};
      return operation({"neg", column}, {std::move(negated)});
    }
    if (take("(")) {
      Node inner = infix(1);
      if (!take(")"))
        expected("an operator or ')'");
      return inner;
    }
    if (!next.empty() && (llvm::isDigit(next.front()) || next.front() == '.'))
      return number();
    Word word = name("a tensor, a number or '('");
    const Operation* called = findOperation(word.text);
    return called && take("(") ? call(*called, std::move(word)) : access(std::move(word));
  }

  Node infix(int leastPrecedence) {
    Node left = factor();
    for (;;) {
      const Infix* found = std::ranges::find_if(
          kInfixes, [&](const Infix& candidate) { return rest().starts_with(candidate.symbol); });
      if (found == std::end(kInfixes) || found->precedence < leastPrecedence)
        return left;
      Word name{std::string(found->name), takeWord(found->symbol.size()).column};
      Node right = infix(std::min(found->precedence + 1, kPowerPrecedence));
      left = operation(std::move(name), {std::move(left), std::move(right)});
    }
  }

  Statement statement_;
  std::size_t at_ = 0;
  int factors_ = 0;
};

}  // namespace

Statement parse(const std::string& text) { return Parser(text).parse(); }

std::vector<const Node*> accessesOf(const Node& node) {
  if (node.kind == Node::Kind::Access)
    return {&node};
  std::vector<const Node*> all;
  for (const Node& operand : node.operands)
    std::ranges::copy(accessesOf(operand), std::back_inserter(all));
  return all;
}

}  // namespace spargo::frontend::expression
