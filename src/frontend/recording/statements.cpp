// The ops "expression", which is an index expression in the user's words, and "compute", which is
// one as a tree.

#include "frontend/expression/operations.h"
#include "frontend/expression/sizes.h"
#include "frontend/expression/translate.h"
#include "frontend/recording/builder.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace spargo::frontend::expression;

namespace spargo::frontend {
namespace {

constexpr char kResult[] = "result";

std::string operandName(std::size_t number) { return concat("operand", number); }

/// An index is a number or a letter.
Node accessOf(std::string name, ArrayRef<Setting> indices) {
  Node access{Node::Kind::Access, {std::move(name)}};
  for (const Setting& index : indices)
    access.indices.push_back({std::holds_alternative<std::string>(index.value)
                                  ? index.text()
                                  : concat("i", index.integer())});
  return access;
}

/// A term is ("at", operand, indices...), ("int", value), ("float", value) or (function, terms...).
Node nodeOf(const Setting& term) {
  const std::string& head = term.list().at(0).text();
  const ArrayRef<Setting> rest = ArrayRef(term.list()).drop_front();
  require(!rest.empty(), "the term '", head, "' is empty");
  if (head == "at")
    return accessOf(operandName(rest.front().integer()), rest.drop_front());
  if (head == "int")
    return {Node::Kind::Number, {concat(rest.front().integer())}};
  if (head == "float")
    return {Node::Kind::Number, {llvm::formatv("{0:e17}", rest.front().real())}};
  const expression::Operation* function = findOperation(head);
  require(function && function->arity == std::ssize(rest), "there is no function '", head, "' of ",
          rest.size(), " terms");
  Node node{Node::Kind::Operation, {head}};
  for (const Setting& operand : rest)
    node.operands.push_back(nodeOf(operand));
  return node;
}

/// Also gives the operands the names that the statement has for them.
Statement statementOf(const RecordedOp& op, std::span<Operand> operands) {
  const Settings& attributes = op.attributes;
  if (op.name == "expression") {
    for (const auto [number, operand] : llvm::enumerate(operands))
      operand.name = attributes.at(1).list().at(number).text();
    return parse(attributes.at(0).text());
  }
  for (const auto [number, operand] : llvm::enumerate(operands))
    operand.name = operandName(number);
  if (const bool lastLends = attributes.at(3).integer() != 0; lastLends && !operands.empty())
    operands.back().name = kResult;
  return {.result = accessOf(kResult, attributes.at(1).list()),
          .combiner = attributes.at(2).text(),
          .value = nodeOf(attributes.at(0)),
          .overStored = attributes.at(4).integer() != 0};
}

/// The vector 0, 1, 2, ... of the length that a number gives. Fusion spares its memory.
Built rangeOf(RecordingBuilder& builder, const Built& length) {
  const Operand range{.number = {ElementType::I64}, .shape = {-1}};
  const Value size = arith::IndexCastOp::create(builder, builder.getIndexType(), length.value);
  const Value empty = tensor::EmptyOp::create(builder, typeOf(builder.getContext(), range), size);
  auto generic = linalg::GenericOp::create(
      builder, empty.getType(), ValueRange(), empty, builder.getDimIdentityMap(),
      utils::IteratorType::parallel, [](OpBuilder& body, Location location, ValueRange) {
        const Value place = arith::IndexCastOp::create(body, location, body.getI64Type(),
                                                       linalg::IndexOp::create(body, location, 0));
        linalg::YieldOp::create(body, location, place);
      });
  return {generic.getResult(0), range};
}

}  // namespace

Builts buildStatement(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  auto types = llvm::map_to_vector(operands, [](const Built& one) { return one.operand; });
  const Statement statement = statementOf(op, types);
  SmallVector<Built> named;
  for (const auto [operand, type] : llvm::zip(operands, types))
    named.push_back({operand.value, type});
  // In a tree, a number that is given an index stands for that index, and is its size.
  for (const Node* access : accessesOf(statement.value))
    for (Built& one : named)
      if (op.name == "compute" && one.operand.isNumber && one.operand.name == access->word.text &&
          access->indices.size() == 1) {
        one = rangeOf(builder, one);
        one.operand.name = access->word.text;
      }
  return {translate(builder, statement, named)};
}

Shape resultShape(const RecordedOp& op, std::span<const Shape> shapes) {
  std::vector<Operand> operands;
  for (const Shape& shape : shapes)
    operands.push_back({.shape = shape});
  return inferSizes(statementOf(op, operands), operands);
}

}  // namespace spargo::frontend
