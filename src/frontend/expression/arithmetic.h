// Writes the scalar ops of an index expression.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontend/expression/operations.h"
#include "frontend/expression/syntax.h"

namespace spargo::frontend::expression {

/// A block of MLIR's text.
class Block {
public:
  /// Its values are named "%<prefix>0", "%<prefix>1" and so on.
  Block(std::string prefix, std::string indent, const std::string& location)
      : prefix_(std::move(prefix)),
        indent_(std::move(indent)),
        ending_(location.empty() ? "\n" : " loc(" + location + ")\n") {}

  /// Adds an op with one result, and returns that result's name.
  template <typename... Parts>
  std::string define(const Parts&... parts) {
    std::string name = concat("%", prefix_, count_++);
    add(name, " = ", parts...);
    return name;
  }

  template <typename... Parts>
  void add(const Parts&... parts) {
    text_ += concat(indent_, parts..., ending_);
  }

  const std::string& text() const { return text_; }

private:
  std::string prefix_, indent_, ending_, text_;
  int count_ = 0;
};

struct Element {
  std::string name;
  Number number;
  /// In place of a name: a constant that is written once its type is known.
  const Node* literal = nullptr;
};

double valueOf(const Node& literal);

class Arithmetic {
public:
  Arithmetic(const Statement& statement, Block& block) : statement_(statement), block_(block) {}

  Element evaluate(const Node& node, const std::function<Element(const Node& access)>& read);
  Element apply(const Word& operation, const std::vector<Element>& operands);
  /// The name of the element in another type.
  std::string cast(const Element& element, ElementType type);
  std::string constant(double value, ElementType type);

private:
  std::string write(const Node& literal, ElementType type);
  std::string castReal(const std::string& name, ElementType from, ElementType to);
  Element multiplyOut(const Element& base, std::int64_t exponent, std::size_t column);

  const Statement& statement_;
  Block& block_;
};

}  // namespace spargo::frontend::expression
