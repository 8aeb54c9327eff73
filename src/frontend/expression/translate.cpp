#include "frontend/expression/translate.h"

#include <limits>
#include <map>

#include "compiler/stored_entries.h"
#include "frontend/expression/arithmetic.h"
#include "frontend/expression/formats.h"
#include "frontend/expression/sizes.h"

using namespace mlir;

namespace spargo::frontend::expression {
namespace {

using Names = std::vector<std::string>;

double identityOf(const std::string& combiner) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (combiner == "max" || combiner == "min")
    return combiner == "max" ? -kInfinity : kInfinity;
  return combiner == "mul" ? 1 : 0;
}

bool isHalf(Number number) {
  return number.element == ElementType::F16 || number.element == ElementType::BF16;
}

bool isComparison(const Node& node) {
  return node.kind == Node::Kind::Operation &&
         (findOperation(node.word.text)->typing == Typing::Truth ||
          (node.is("and") && llvm::all_of(node.operands, isComparison)));
}

/// The boolean as an entry that is stored only if it is true.
Value keepIfTrue(ImplicitLocOpBuilder& builder, Value truth) {
  auto select = sparse_tensor::SelectOp::create(builder, truth);
  const OpBuilder::InsertionGuard guard(builder);
  Block* test = builder.createBlock(&select.getRegion(), {}, truth.getType(), builder.getLoc());
  sparse_tensor::YieldOp::create(builder, test->getArgument(0));
  return select;
}

AffineMap mapOf(MLIRContext* context, const Names& loops, const Names& indices) {
  const auto places = llvm::map_to_vector(indices, [&](const std::string& index) -> unsigned {
    return llvm::find(loops, index) - loops.begin();
  });
  return AffineMap::getMultiDimMapWithTargets(loops.size(), places, context);
}

/// The scalar ops of a step, before there is a linalg.generic to hold them.
struct Body {
  std::unique_ptr<Block> block = std::make_unique<Block>();
  std::vector<Input> inputs;
  Element term;
  std::vector<const Node*> uncheckedExponents;

  /// Each tensor is read once for each way to index it.
  Value read(const Built& tensor, const Node& access, Location location) {
    Names indices;
    for (const Word& index : access.indices)
      indices.push_back(index.text);
    for (const Input& input : inputs)
      if (input.tensor.value == tensor.value && input.indices == indices)
        return input.element;
    const Value element = block->addArgument(getElementTypeOrSelf(tensor.value), location);
    return inputs.emplace_back(tensor, std::move(indices), element).element;
  }

  /// Whether a product's own kernel may take it. Those sum half-width types in f32 by themselves.
  bool mayBeProduct(const Step& step) const {
    return inputs.size() > 1 &&
           (step.indices.size() > 1 || llvm::any_of(inputs, [](const Input& input) {
              return input.indices.size() == 2 && !input.tensor.operand.format.isDense();
            }));
  }
};

class Translator {
public:
  Translator(ImplicitLocOpBuilder& builder, const Statement& statement)
      : builder_(builder), statement_(statement) {}

  Built translate(ArrayRef<Built> operands) && {
    for (const Built& operand : operands)
      values_[operand.operand.name] = operand;
    for (const Step& step : stepsOf(statement_))
      values_[step.result] = compute(step);
    return values_.at(statement_.result.word.text);
  }

private:
  Arithmetic arithmeticIn(Block* body) { return {statement_, Scalars(builder_, body)}; }

  Value asNumber(const Built& scalar) {
    return scalar.operand.isNumber
               ? scalar.value
               : tensor::ExtractOp::create(builder_, scalar.value, ValueRange());
  }

  Built compute(const Step& step) {
    const std::size_t loopCount = indicesOf(step.value).size();
    if (loopCount == 0)
      return computeNumber(step);
    Body body = buildBody(step, /*widens=*/false);
    for (const Node* exponent : body.uncheckedExponents)
      refuseNegative(*exponent);
    const Number number = body.term.number.fixed();
    const bool accumulates =
        loopCount > step.indices.size() && (step.combiner == "add" || step.combiner == "mul");
    if (!accumulates || !isHalf(number) || body.mayBeProduct(step) || values_.contains(step.result))
      return buildLoops(step, std::move(body));

    // As in NumPy, neither the terms nor the partial results are rounded to half width.
    Node wide{Node::Kind::Access, {step.result + ".f32"}};
    for (const std::string& index : step.indices)
      wide.indices.push_back({index});
    values_[wide.word.text] = buildLoops(step, buildBody(step, /*widens=*/true));
    const Word narrow{std::string(nameOf(number.element))};
    return compute({step.result, step.indices, "add", {Node::Kind::Operation, narrow, {}, {wide}}});
  }

  Built computeNumber(const Step& step) {
    Arithmetic arithmetic = arithmeticIn(nullptr);
    const Element element = arithmetic.evaluate(step.value, [&](const Node& access) -> Element {
      const Built& scalar = values_.at(access.word.text);
      return {asNumber(scalar), scalar.operand.number};
    });
    return {arithmetic.cast(element, element.number),
            {.name = step.result, .number = element.number, .isNumber = true}};
  }

  void refuseNegative(const Node& exponent) {
    const Node isNegative{
        Node::Kind::Operation, {"lt"}, {}, {exponent, {Node::Kind::Number, {"0"}}}};
    arithmeticIn(nullptr).refuseNegativePower(asNumber(compute({"", {}, "max", isNegative})));
  }

  Body buildBody(const Step& step, bool widens) {
    Body body;
    Arithmetic arithmetic = arithmeticIn(body.block.get());
    body.term = arithmetic.evaluate(step.value, [&](const Node& access) -> Element {
      const Built& value = values_.at(access.word.text);
      const Element element{
          value.operand.isNumber ? value.value : body.read(value, access, builder_.getLoc()),
          value.operand.number};
      return widens && isHalf(element.number) ? arithmetic.apply({"f32"}, element) : element;
    });
    OpBuilder inside(builder_.getContext());
    inside.setInsertionPointToEnd(body.block.get());
    for (const Input& input : body.inputs)
      if (step.overStored && !input.tensor.operand.format.isDense())
        body.term = {compiler::createWhereStored(inside, builder_.getLoc(), input.element,
                                                 arithmetic.cast(body.term, body.term.number)),
                     body.term.number};
    body.uncheckedExponents = arithmetic.uncheckedExponents();
    return body;
  }

  Built buildLoops(const Step& step, Body body) {
    Names loops = step.indices;
    for (const std::string& index : indicesOf(step.value))
      if (!llvm::is_contained(loops, index))
        loops.push_back(index);
    const bool reduces = loops.size() > step.indices.size();

    Built out = destination(step, body, reduces);
    const Number number = out.operand.number;
    Arithmetic arithmetic = arithmeticIn(body.block.get());
    const Element running{
        body.block->addArgument(getElementTypeOrSelf(out.value), builder_.getLoc()), number};
    Element yielded{arithmetic.cast(body.term, number), number};
    auto inside = ImplicitLocOpBuilder(builder_.getLoc(), builder_.getContext());
    inside.setInsertionPointToEnd(body.block.get());
    if (reduces && step.overStored && step.combiner != "add")
      yielded.value = combineStored(inside, step.combiner, running, yielded.value);
    else if (reduces)
      yielded = arithmetic.apply({step.combiner, step.value.word.column}, {running, yielded});
    if (!reduces && !out.operand.format.isDense() && isComparison(step.value))
      yielded.value = keepIfTrue(inside, yielded.value);
    linalg::YieldOp::create(inside, yielded.value);

    SmallVector<Value> inputs;
    SmallVector<AffineMap> maps;
    for (const Input& input : body.inputs) {
      inputs.push_back(input.tensor.value);
      maps.push_back(mapOf(builder_.getContext(), loops, input.indices));
    }
    maps.push_back(mapOf(builder_.getContext(), loops, step.indices));
    SmallVector<utils::IteratorType> iterators(step.indices.size(), utils::IteratorType::parallel);
    iterators.resize(loops.size(), utils::IteratorType::reduction);
    auto generic = linalg::GenericOp::create(builder_, out.value.getType(), inputs, out.value, maps,
                                             iterators);
    generic.getRegion().push_back(body.block.release());
    out.value = generic.getResult(0);
    return out;
  }

  /// Combines the term with the running value if it is present.
  Value combineStored(ImplicitLocOpBuilder& inside, const std::string& combiner,
                      const Element& running, Value term) {
    const Value start = Scalars(builder_).constant(identityOf(combiner), running.number);
    auto reduce = sparse_tensor::ReduceOp::create(inside, running.value, term, start);
    const OpBuilder::InsertionGuard guard(inside);
    Block* region = inside.createBlock(&reduce.getRegion(), {}, {term.getType(), term.getType()},
                                       {inside.getLoc(), inside.getLoc()});
    const Element both = arithmeticIn(region).apply(
        {combiner},
        {{region->getArgument(0), running.number}, {region->getArgument(1), running.number}});
    sparse_tensor::YieldOp::create(inside, both.value);
    return reduce;
  }

  Built destination(const Step& step, const Body& body, bool reduces) {
    const auto lent = values_.find(step.result);
    Built out = lent == values_.end() ? createEmpty(step, body) : lent->second;
    require(lent == values_.end() || (out.operand.format.isDense() && !out.operand.isNumber),
            "only a dense tensor can lend its memory to the result ", step.result);
    if (reduces && out.operand.format.isDense()) {
      const Value start = Scalars(builder_).constant(identityOf(step.combiner), out.operand.number);
      out.value = linalg::FillOp::create(builder_, start, out.value).getResult(0);
    }
    return out;
  }

  Built createEmpty(const Step& step, const Body& body) {
    const Operand result{step.result, body.term.number.fixed(), Shape(step.indices.size(), -1),
                         chooseFormat(step, body.inputs, body.term.value)};
    SmallVector<Value> sizes;
    for (const std::string& index : step.indices) {
      const Input& input = *llvm::find_if(
          body.inputs, [&](const Input& one) { return llvm::is_contained(one.indices, index); });
      sizes.push_back(tensor::DimOp::create(
          builder_, input.tensor.value, llvm::find(input.indices, index) - input.indices.begin()));
    }
    return {tensor::EmptyOp::create(builder_, typeOf(builder_.getContext(), result), sizes),
            result};
  }

  ImplicitLocOpBuilder& builder_;
  const Statement& statement_;
  std::map<std::string, Built> values_;
};

}  // namespace

Built translate(ImplicitLocOpBuilder& builder, const Statement& statement,
                ArrayRef<Built> operands) {
  auto types = llvm::map_to_vector(operands, [](const Built& one) { return one.operand; });
  inferSizes(statement, types);
  return Translator(builder, statement).translate(operands);
}

}  // namespace spargo::frontend::expression
