#include "compiler/recognise/term.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Value yieldedBy(Region& region) {
  Operation* yield = region.front().getTerminator();
  return yield->getNumOperands() == 1 ? yield->getOperand(0) : Value();
}

/// The operand whose element this is, or null.
OpOperand* operandOf(linalg::GenericOp op, Value value) {
  const auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == op.getBody() ? op.getMatchingOpOperand(argument)
                                                         : nullptr;
}

bool isInvariant(linalg::GenericOp op, Value value, int depth = 0) {
  if (!op.getRegion().isAncestor(value.getParentRegion()))
    return true;
  if (OpOperand* operand = operandOf(op, value))
    return op.isDpsInput(operand) && op.getRank(operand) == 0;
  // Shared subexpressions would make a search without a limit exponential.
  constexpr int kDeepest = 8;
  Operation* definition = value.getDefiningOp();
  return definition && depth < kDeepest && isPure(definition) && definition->getNumRegions() == 0 &&
         !isa<linalg::IndexOp>(definition) &&
         llvm::all_of(
             definition->getOperands(),
             [&](Value input) { return isInvariant(op, input, depth + 1); });
}

Value buildInvariant(OpBuilder& builder, linalg::GenericOp op, Value value) {
  if (!op.getRegion().isAncestor(value.getParentRegion()))
    return value;
  if (OpOperand* operand = operandOf(op, value))
    return isTensor(operand->get().getType())
               ? builder.createOrFold<tensor::ExtractOp>(op.getLoc(), operand->get(), ValueRange())
               : operand->get();
  IRMapping inputs;
  for (const Value input : value.getDefiningOp()->getOperands())
    inputs.map(input, buildInvariant(builder, op, input));
  builder.clone(*value.getDefiningOp(), inputs);
  return inputs.lookup(value);
}

/// Takes an expression apart into a Term.
class TermReader {
public:
  explicit TermReader(linalg::GenericOp op) : term_{op} {}

  std::optional<Term> read(ValueRange multiplied) {
    if (!(multiplied.size() == 1 ? visit(multiplied[0], false)
                                 : visitProduct(multiplied[0], multiplied[1], false)))
      return std::nullopt;
    llvm::erase_if(term_.gates, [&](OpOperand* gate) {
      return !isSparse(gate->get().getType()) ||
             llvm::any_of(term_.factors, [&](auto factor) { return factor.operand == gate; });
    });
    return term_;
  }

  /// The op at which reading failed, if it was one.
  Operation* obstacle() const { return obstacle_; }

private:
  bool visit(Value value, bool conjugated) {
    constexpr int kMostSteps = 64;
    if (++steps_ > kMostSteps)
      return false;
    value = outer_.lookupOrDefault(value);
    if (isInvariant(term_.op, value)) {
      number_ = {value, conjugated};
      return true;
    }
    Operation* op = value.getDefiningOp();
    if (isa_and_present<arith::MulFOp, arith::MulIOp, complex::MulOp>(op))
      return visitProduct(op->getOperand(0), op->getOperand(1), conjugated);
    if (isa_and_present<arith::NegFOp, complex::NegOp>(op)) {
      term_.negated = !term_.negated;
      return visit(op->getOperand(0), conjugated);
    }
    if (isa_and_present<complex::ConjOp>(op))
      return visit(op->getOperand(0), !conjugated);
    if (auto unary = dyn_cast_if_present<sparse_tensor::UnaryOp>(op))
      return visitWhereStored(op, unary.getPresentRegion(), conjugated);
    if (auto binary = dyn_cast_if_present<sparse_tensor::BinaryOp>(op);
        binary && !binary.getLeftIdentity() && !binary.getRightIdentity())
      return visitWhereStored(op, binary.getOverlapRegion(), conjugated);
    return visitElement(value, conjugated);
  }

  bool visitProduct(Value left, Value right, bool conjugated) {
    const unsigned first = term_.factors.size();
    SmallVector<TermScale, 2> numbers;
    for (const Value side : {left, right}) {
      if (!visit(side, conjugated))
        return false;
      if (number_)
        numbers.push_back(*std::exchange(number_, std::nullopt));
    }
    if (numbers.size() == 1)
      term_.scales.push_back({numbers[0].value, numbers[0].conjugated, first,
                              static_cast<unsigned>(term_.factors.size())});
    obstacle_ = nullptr;
    return numbers.size() < 2;
  }

  /// An op whose region applies where all operands are stored, and which gives nothing elsewhere.
  bool visitWhereStored(Operation* op, Region& region, bool conjugated) {
    obstacle_ = op;
    if (region.empty() ||
        llvm::count_if(op->getRegions(), [](Region& r) { return !r.empty(); }) > 1)
      return false;
    for (const auto [inner, given] : llvm::zip(region.getArguments(), op->getOperands())) {
      const Value outer = outer_.lookupOrDefault(given);
      outer_.map(inner, outer);
      OpOperand* operand = operandOf(term_.op, outer);
      if (operand && !llvm::is_contained(term_.gates, operand))
        term_.gates.push_back(operand);
      else if (!operand && inner.use_empty())
        return false;
    }
    return visit(yieldedBy(region), conjugated);
  }

  /// An operand's element under conversions that equal a single one to the final type.
  bool visitElement(Value value, bool conjugated) {
    const auto stepDown = [&] {
      value = outer_.lookupOrDefault(value.getDefiningOp()->getOperand(0));
    };
    auto pair = value.getDefiningOp<complex::CreateOp>();
    if (pair && isConstantZero(pair.getImaginary()))
      stepDown();
    const bool lossy =
        isa_and_present<arith::TruncFOp, arith::TruncIOp, arith::SIToFPOp>(value.getDefiningOp());
    if (lossy)
      stepDown();
    while (isa_and_present<arith::ExtFOp, arith::ExtSIOp>(value.getDefiningOp()))
      stepDown();

    obstacle_ = value.getDefiningOp();
    OpOperand* operand = operandOf(term_.op, value);
    // As a signed number, an i1 that is set is -1, where the runtime takes it for 1.
    if (!operand || value.getType().isInteger(1) || value.getType().isIndex())
      return false;
    term_.factors.push_back({operand, conjugated, lossy});
    return true;
  }

  Term term_;
  std::optional<TermScale> number_;  ///< Set if what was visited last has no factor.
  IRMapping outer_;  ///< From the arguments of inner regions to what they stand for.
  Operation* obstacle_ = nullptr;
  int steps_ = 0;
};

bool isSimple(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() && op.getNumResults() == 1 && isMemoryEffectFree(op) &&
         llvm::all_of(op.getIndexingMapsArray(),
                      [](AffineMap map) { return map.isProjectedPermutation(); });
}

/// Whether this is a sparse_tensor.reduce that adds, from zero.
bool isPlainSum(Operation* op) {
  auto reduce = dyn_cast_if_present<sparse_tensor::ReduceOp>(op);
  if (!reduce || !isConstantZero(reduce.getIdentity()))
    return false;
  Operation* sum = yieldedBy(reduce.getRegion()).getDefiningOp();
  return isAddition(sum) && llvm::all_of(reduce.getRegion().getArguments(), [&](Value argument) {
           return llvm::is_contained(sum->getOperands(), argument);
         });
}

/// The values whose product the body adds to its output. Empty if it does something else.
SmallVector<Value> addedToOutput(linalg::GenericOp op) {
  const Value out = op.getRegionOutputArgs().front();
  Operation* last = yieldedBy(op.getRegion()).getDefiningOp();
  if (auto fused = dyn_cast_if_present<math::FmaOp>(last); fused && fused.getC() == out)
    return {fused.getA(), fused.getB()};
  if (isAddition(last) || isPlainSum(last))
    for (const unsigned side : {0, 1})
      if (last->getOperand(side) == out)
        return {last->getOperand(1 - side)};
  return {};
}

}  // namespace

bool Term::isExact() const { return getElementTypeOrSelf(op->getResult(0)).isIntOrIndex(); }

Value Term::build(OpBuilder& builder, const TermScale& scale) const {
  const Value value = buildInvariant(builder, op, scale.value);
  return scale.conjugated ? complex::ConjOp::create(builder, op->getLoc(), value) : value;
}

Value Term::buildFreeScale(OpBuilder& builder) const {
  Value product;
  if (negated)
    product = createNumber(builder, op->getLoc(), getElementTypeOrSelf(op->getResult(0)), -1);
  if (isExact())
    for (const TermScale& scale : scales)
      product = createProduct(builder, op->getLoc(), product, build(builder, scale));
  return product;
}

std::optional<Term> matchYieldedTerm(linalg::GenericOp op) {
  if (!isSimple(op) || op.getNumReductionLoops() != 0 ||
      !op.getIndexingMapsArray().back().isPermutation())
    return std::nullopt;
  return TermReader(op).read(yieldedBy(op.getRegion()));
}

std::optional<Term> matchAddedTerm(linalg::GenericOp op, std::string& whyNot) {
  if (!isSimple(op)) {
    whyNot = "it has several results, side effects, or an index that is not a plain loop";
    return std::nullopt;
  }
  const SmallVector<Value> multiplied = addedToOutput(op);
  if (multiplied.empty()) {
    whyNot = "its body does not add to the output";
    return std::nullopt;
  }
  TermReader reader(op);
  std::optional<Term> term = reader.read(multiplied);
  if (!term)
    whyNot = reader.obstacle() ? ("its body has " + reader.obstacle()->getName().getStringRef() +
                                  " where a product has a multiplication or an element")
                                     .str()
                               : "its body does not just multiply numbers";
  return term;
}

std::optional<Rearrangement> matchRearrangement(Value result) {
  auto op = result.getDefiningOp<linalg::GenericOp>();
  const std::optional<Term> term = op ? matchYieldedTerm(op) : std::nullopt;
  if (!term || term->factors.size() != 1 || !term->gates.empty())
    return std::nullopt;
  const AffineMap from = op.getMatchingIndexingMap(term->factors.front().operand);
  if (!from.isPermutation())
    return std::nullopt;
  Rearrangement rearrangement{*term};
  for (const AffineExpr loop : op.getIndexingMapsArray().back().getResults())
    rearrangement.permutation.push_back(static_cast<int32_t>(*from.getResultPosition(loop)));
  return rearrangement;
}

}  // namespace spargo::compiler
