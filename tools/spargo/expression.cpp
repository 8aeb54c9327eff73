#include "expression.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "fillings.h"
#include "frontend/expression/sizes.h"
#include "runtime/files/files.h"
#include "support/format_names.h"

namespace spargo::tool {
namespace {

using namespace frontend::expression;
using frontend::Number;
using frontend::Operand;

struct Argument {
  Operand operand;
  std::optional<Filling> filling;
  std::optional<Tensor> tensor;
};

/// Takes ":FORMAT" off the end of a value.
std::optional<Format> takeFormat(std::string& value, std::size_t rank) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (std::size_t colon = value.find(':'); colon != std::string::npos;
       colon = value.find(':', colon + 1)) {
    const std::string name = value.substr(colon + 1);
    const bool followsFile = fs::is_regular_file(value.substr(0, colon), ignored) &&
                             !fs::exists(value, ignored) && !parseFilling(value);
    if (isFormatName(name) || followsFile) {
      value.erase(colon);
      return parseFormat(name, rank);
    }
  }
  return std::nullopt;
}

Argument readValue(const std::string& name, std::string value, std::size_t rank, FileHints hints) {
  const std::optional<Format> format = takeFormat(value, rank);
  Argument argument{{.name = name, .format = format.value_or(Format::dense())},
                    parseFilling(value)};
  const Shape anyShape(rank, kSpargoAnySize);
  if (argument.filling) {
    argument.operand.shape = argument.filling->shape.value_or(anyShape);
    return argument;
  }
  // Products take dense vectors, however few entries the file lists.
  const Tensor& tensor = argument.tensor.emplace(readTensor(
      value,
      {.shape = anyShape, .format = rank < 2 ? argument.operand.format : format, .hints = hints}));
  argument.operand = {name, {tensor.type()}, tensor.shape(), tensor.format()};
  return argument;
}

Argument readArgument(const Statement& statement, const std::string& word, FileHints hints) {
  const std::size_t equals = word.find('=');
  require(equals != std::string::npos && equals > 0 && equals + 1 < word.size(),
          "expected NAME=VALUE, as in A=matrix.mtx, but got '", word, "'");
  const std::string name = word.substr(0, equals);
  for (const Node* access : accessesOf(statement.value)) {
    if (access->word.text != name)
      continue;
    try {
      return readValue(name, word.substr(equals + 1), access->indices.size(), hints);
    } catch (const Error& error) {
      throw error.at(name);
    }
  }
  fail(ErrorKind::InvalidInput, name, " is no operand of ", statement.text);
}

/// The files' common type, widened to hold what the word asks for.
ElementType elementFor(const std::string& content, std::optional<Number> files) {
  Number needed{ElementType::F64, /*adapts=*/true};
  if (content.find(',') != std::string::npos)
    needed.element = ElementType::C64;
  else if (files && (content == "ones" || content == "zeros" ||
                     content.find_first_not_of("+-0123456789") == std::string::npos))
    needed.element = ElementType::I64;
  else if (content == "true" || content == "false")
    return ElementType::I1;
  return files ? promote(*files, needed).element : needed.element;
}

}  // namespace

BoundExpression bindExpression(const std::string& text, const std::vector<std::string>& words,
                               std::uint64_t seed, FileHints hints) {
  const Statement statement = parse(text);
  std::vector<Argument> arguments;
  std::optional<Number> files;
  for (const std::string& word : words)
    if (const Argument& added = arguments.emplace_back(readArgument(statement, word, hints));
        added.tensor)
      files = promote(files.value_or(added.operand.number), added.operand.number);

  std::vector<Operand> operands;
  for (const auto& [operand, filling, tensor] : arguments) {
    Operand& added = operands.emplace_back(operand);
    added.isNumber = added.shape.empty();
    if (filling)
      added.number = {elementFor(filling->content, files)};
  }
  inferSizes(statement, operands);
  const std::string name = "<expression>";
  BoundExpression bound{
      {.name = name, .recording = frontend::recordExpression(text, operands, name)}};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    try {
      bound.arguments.push_back(arguments[i].tensor
                                    ? *std::move(arguments[i].tensor)
                                    : fill(arguments[i].filling->content, operand.number.element,
                                           operand.shape, operand.format, seed * words.size() + i));
    } catch (const Error& error) {
      throw error.at(operand.name);
    }
  }
  return bound;
}

}  // namespace spargo::tool
