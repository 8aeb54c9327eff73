#include "frontend/expression/translate.h"

#include <algorithm>
#include <limits>
#include <map>

#include "frontend/expression/arithmetic.h"
#include "frontend/expression/formats.h"
#include "frontend/expression/spelling.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace spargo::frontend::expression {
namespace {

using Names = std::vector<std::string>;

struct Value {
  std::string name;
  Operand operand;
};

double identityOf(const std::string& combiner) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (combiner == "max" || combiner == "min")
    return combiner == "max" ? -kInfinity : kInfinity;
  return combiner == "mul" ? 1 : 0;
}

std::string spellMap(const Names& loops, const Names& indices) {
  const auto spell = [&](const Names& names) {
    Names dimensions;
    for (const std::string& name : names)
      dimensions.push_back(concat("d", llvm::find(loops, name) - loops.begin()));
    return llvm::join(dimensions, ", ");
  };
  return concat("affine_map<(", spell(loops), ") -> (", spell(indices), ")>");
}

/// The inputs of a linalg.generic: one for each tensor and way to index it.
struct Inputs {
  Element read(const Value& tensor, const Node& access, const Names& loops) {
    Names indices;
    for (const Word& index : access.indices)
      indices.push_back(index.text);
    const std::string map = spellMap(loops, indices);
    std::size_t number = 0;
    while (number < names.size() && (names[number] != tensor.name || maps[number] != map))
      ++number;
    Element element{concat("%in", number), tensor.operand.number};
    if (number == names.size()) {
      names.push_back(tensor.name);
      types.push_back(spellType(tensor.operand));
      maps.push_back(map);
      arguments += concat(element.name, ": ", element.number.element, ", ");
    }
    return element;
  }

  Names names, types, maps;
  std::string arguments;
};

class Translator {
public:
  Translator(const Statement& statement, const std::string& location)
      : statement_(statement), location_(location), body_("", "  ", location) {}

  Translation translate(std::span<const Operand> operands, const std::string& name) && {
    Names parameters;
    for (const Operand& operand : operands) {
      const std::string parameter = concat("%arg", parameters.size());
      values_[operand.name] = {parameter, operand};
      parameters.push_back(parameter + ": " + spellType(operand));
    }
    for (const Step& step : stepsOf(statement_))
      values_[step.result] =
          indicesOf(step.value).empty() ? computeNumber(step) : computeOver(step);
    const Value& result = values_.at(statement_.result.word.text);
    const std::string type = spellType(result.operand);
    body_.add("return ", result.name, " : ", type);
    return {concat("func.func @", name, "(", llvm::join(parameters, ", "), ") -> ", type, " {\n",
                   body_.text(), "}\n"),
            result.operand};
  }

private:
  const Value& valueOf(const Node& access) const { return values_.at(access.word.text); }

  Value computeNumber(const Step& step) {
    Arithmetic arithmetic(statement_, body_);
    const Element element = arithmetic.evaluate(step.value, [&](const Node& access) -> Element {
      const auto& [name, operand] = valueOf(access);
      return {operand.isNumber ? name
                               : body_.define("tensor.extract ", name, "[] : ", spellType(operand)),
              operand.number};
    });
    return {arithmetic.cast(element, element.number.element),
            {.name = step.result, .number = element.number, .isNumber = true}};
  }

  Value computeOver(const Step& step) {
    Names loops = step.indices;
    for (const std::string& index : indicesOf(step.value))
      if (!llvm::is_contained(loops, index))
        loops.push_back(index);
    const bool reduces = loops.size() > step.indices.size();

    Block region("e", "    ", location_);
    Arithmetic arithmetic(statement_, region);
    Inputs inputs;
    const Element term = arithmetic.evaluate(step.value, [&](const Node& access) -> Element {
      const Value& value = valueOf(access);
      return value.operand.isNumber ? Element{value.name, value.operand.number}
                                    : inputs.read(value, access, loops);
    });
    const Value out = destination(step, term.number.element, reduces);
    const Number number = out.operand.number;
    Element yielded{arithmetic.cast(term, number.element), number};
    if (reduces)
      yielded =
          arithmetic.apply({step.combiner, step.value.word.column}, {{"%out", number}, yielded});
    region.add("linalg.yield ", yielded.name, " : ", number.element);

    inputs.maps.push_back(spellMap(loops, step.indices));
    Names iterators(step.indices.size(), "\"parallel\"");
    iterators.resize(loops.size(), "\"reduction\"");
    const std::string type = spellType(out.operand);
    return {body_.define("linalg.generic {indexing_maps = [", llvm::join(inputs.maps, ", "),
                         "], iterator_types = [", llvm::join(iterators, ", "), "]} ins(",
                         llvm::join(inputs.names, ", "), " : ", llvm::join(inputs.types, ", "),
                         ") outs(", out.name, " : ", type, ") {\n  ^bb0(", inputs.arguments,
                         "%out: ", number.element, "):\n", region.text(), "  } -> ", type),
            out.operand};
  }

  Value destination(const Step& step, ElementType element, bool reduces) {
    const auto lent = values_.find(step.result);
    Value out = lent == values_.end() ? createEmpty(step, element) : lent->second;
    require(lent == values_.end() || (out.operand.format.isDense() && !out.operand.isNumber),
            "only a dense tensor can lend its memory to the result ", step.result);
    if (!reduces || !out.operand.format.isDense())
      return out;
    element = out.operand.number.element;
    const double identity = identityOf(step.combiner);
    const std::string start =
        Arithmetic(statement_, body_)
            .constant(element == ElementType::I1 ? identity > 0 : identity, element);
    const std::string type = spellType(out.operand);
    out.name = body_.define("linalg.fill ins(", start, " : ", element, ") outs(", out.name, " : ",
                            type, ") -> ", type);
    return out;
  }

  Value createEmpty(const Step& step, ElementType element) {
    Operand result{.name = step.result, .number = {element}};
    result.format = chooseFormat(
        step, [&](const Node& access) -> const Format& { return valueOf(access).operand.format; });
    Names sizes;
    const std::vector<const Node*> accesses = accessesOf(step.value);
    for (const std::string& index : step.indices) {
      const auto placeIn = [&](const Node* access) {
        return std::ranges::find(access->indices, index, &Word::text) - access->indices.begin();
      };
      const Node* access = *llvm::find_if(
          accesses, [&](const Node* one) { return placeIn(one) < std::ssize(one->indices); });
      const auto& [name, operand] = valueOf(*access);
      const std::string dimension = body_.define("arith.constant ", placeIn(access), " : index");
      sizes.push_back(
          body_.define("tensor.dim ", name, ", ", dimension, " : ", spellType(operand)));
      result.shape.push_back(operand.shape[placeIn(access)]);
    }
    return {body_.define("tensor.empty(", llvm::join(sizes, ", "), ") : ", spellType(result)),
            result};
  }

  const Statement& statement_;
  const std::string& location_;
  Block body_;
  std::map<std::string, Value> values_;
};

}  // namespace

Translation translate(const Statement& statement, std::span<Operand> operands,
                      const std::string& name, const std::string& location) {
  inferSizes(statement, operands);
  return Translator(statement, location).translate(operands, name);
}

}  // namespace spargo::frontend::expression
