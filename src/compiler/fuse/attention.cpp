// Finds SDDMM, a softmax or normalisation of each row, and SpMM. However the middle is cut into
// ops, inlining them all gives one scalar expression for an entry's weight, and that is what is
// matched.

#include "compiler/analysis/evaluator.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/passes.h"
#include "compiler/recognise/scalings.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEATTENTION
#include "compiler/passes.h.inc"

namespace {

/// Builds the expression of a matrix's entries in terms of one SDDMM's score, of sums and maxima
/// over a row, and of scalars. Every method gives null for something else.
class Tracer {
public:
  explicit Tracer(MLIRContext* context) : builder_(context) {
    builder_.setInsertionPointToStart(&scratch_);
  }

  Value trace(Value tensor) {
    constexpr std::size_t kMostOps = 16;
    Operation* op = tensor.getDefiningOp();
    if (const auto known = traced_.find(tensor); known != traced_.end())
      return known->second;
    if (!op || !ops.insert(op) || ops.size() > kMostOps)
      return {};
    const Value value = isa<SddmmOp>(op) ? traceScores(cast<SddmmOp>(op)) : traceKernel(op);
    return traced_[tensor] = value;
  }

  bool isScalar(Value value) {
    return value.getParentBlock() != &scratch_ || matchPattern(value, m_Constant());
  }

  SddmmOp scores;
  Value score;
  DenseMap<Value, Value> sums, maxima;  ///< From the row's value to the term that it is made of.
  SetVector<Operation*> ops;

private:
  Value unknownLike(Value tensor) {
    return scratch_.addArgument(getElementTypeOrSelf(tensor), tensor.getLoc());
  }

  Value evaluate(linalg::GenericOp op, ArrayRef<Value> arguments) {
    const Element yielded =
        Evaluator(builder_).evaluate(*op.getBody(), Elements(arguments)).front();
    return yielded.presence.isAlways() ? yielded.value : Value();
  }

  Value traceScores(SddmmOp op) {
    if (scores)
      return {};
    scores = op;
    return score = unknownLike(op.getResult());
  }

  /// Whether the op reads matrices entry by entry and vectors by row, and writes them so.
  static bool followsRows(const Schedule& schedule) {
    linalg::GenericOp op = schedule.op;
    const AffineMap result = op.getIndexingMapMatchingResult(op->getResult(0));
    const auto fits = [&](Type type, AffineMap map) {
      return map.isProjectedPermutation() && map.getNumResults() == (isSparse(type) ? 2U : 1U) &&
             map.getResult(0) == result.getResult(0);
    };
    return op.getNumResults() == 1 && op.getNumLoops() <= 2 && schedule.gathered.empty() &&
           !op.hasIndexSemantics() && fits(op.getResult(0).getType(), result) &&
           llvm::all_of(schedule.sources, [&](const Source& source) {
             return !source.tensor || fits(source.tensor.getType(), source.map);
           });
  }

  Value traceKernel(Operation* op) {
    const std::optional<Schedule> schedule = kernelSchedule(op);
    if (!schedule || !followsRows(*schedule) || (schedule->reduces && !schedule->driverGivesItems))
      return {};
    SmallVector<Value> arguments;
    for (const Argument& argument : schedule->arguments) {
      arguments.push_back(argument.source ? trace(schedule->sources[*argument.source].tensor)
                                          : argument.uniform);
      if (argument.source && !arguments.back())
        return {};
    }
    if (!schedule->reduces)
      return evaluate(schedule->op, arguments);

    const Value seed = schedule->arguments.back().uniform;
    const Value row = arguments.back() = unknownLike(op->getResult(0));
    const Value next = evaluate(schedule->op, arguments);
    Operation* step = next ? next.getDefiningOp() : nullptr;
    if (!seed || !step || step->getNumOperands() != 2 ||
        !llvm::is_contained(step->getOperands(), row))
      return {};
    const Value term = step->getOperand(step->getOperand(0) == row ? 1 : 0);
    if (isa<arith::AddFOp>(step) && isConstantZero(seed) && !schedule->countsAbsent)
      sums[row] = term;
    else if (isa<arith::MaximumFOp, arith::MaxNumFOp>(step))
      maxima[row] = term;
    return row;
  }

  Block scratch_;
  OpBuilder builder_;
  DenseMap<Value, Value> traced_;
};

bool isSame(Value left, Value right) {
  if (!left || !right || left == right)
    return left == right;
  Operation *first = left.getDefiningOp(), *second = right.getDefiningOp();
  return first && second && first->getNumResults() == 1 && isPure(first) &&
         OperationEquivalence::isEquivalentTo(
             first, second, [](Value one, Value other) { return success(isSame(one, other)); },
             nullptr, OperationEquivalence::IgnoreLocations);
}

/// T, in T / sum(T) or T * (1 / sum(T)).
Value matchNormalised(Tracer& tracer, Value weight) {
  if (auto quotient = weight.getDefiningOp<arith::DivFOp>())
    return isSame(quotient.getLhs(), tracer.sums.lookup(quotient.getRhs())) ? quotient.getLhs()
                                                                            : Value();
  auto product = weight.getDefiningOp<arith::MulFOp>();
  for (unsigned side = 0; product && side < 2; ++side) {
    auto inverse = product.getOperand(side).getDefiningOp<arith::DivFOp>();
    const Value term = product.getOperand(1 - side);
    if (inverse && matchPattern(inverse.getLhs(), m_OneFloat()) &&
        isSame(term, tracer.sums.lookup(inverse.getRhs())))
      return term;
  }
  return {};
}

/// S, in exp(S - max(S)), exp(S) or S itself.
std::pair<Value, WeightingKind> matchWeighting(Tracer& tracer, Value term) {
  auto power = term.getDefiningOp<math::ExpOp>();
  if (!power)
    return {term, WeightingKind::Score};
  auto shifted = power.getOperand().getDefiningOp<arith::SubFOp>();
  if (shifted && isSame(shifted.getLhs(), tracer.maxima.lookup(shifted.getRhs())))
    return {shifted.getLhs(), WeightingKind::Softmax};
  return {power.getOperand(), WeightingKind::Exponential};
}

/// The number c, in c times the SDDMM's result or in that over c. Null for anything else.
Value matchScale(Tracer& tracer, Value scaled) {
  Operation* op = scaled.getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::DivFOp>(op))
    return {};
  const unsigned side = isa<arith::MulFOp>(op) && tracer.isScalar(op->getOperand(0)) ? 0 : 1;
  const Value number = op->getOperand(side);
  return tracer.isScalar(number) && op->getOperand(1 - side) == tracer.score ? number : Value();
}

bool isPlain(ProductOp product, Type element) {
  const auto hasElement = [&](Value value) { return getElementTypeOrSelf(value) == element; };
  return llvm::all_of(product->getOperands(), hasElement) && !product.getTransposeOut() &&
         !product.getScaleTerms() && !product.hasEpilogue();
}

void fuseInto(SpmmOp spmm) {
  const Type element = getElementTypeOrSelf(spmm.getResult());
  if (!isa<Float32Type, Float64Type>(element) || !isPlain(spmm, element) || spmm.getAlpha() ||
      spmm.getScaleA() || !ProductOp(spmm).overwritesOut() || spmm.getTransposeA())
    return;
  Tracer tracer(spmm.getContext());
  const Value weight = tracer.trace(spmm.getA());
  SddmmOp scores = tracer.scores;
  const Value term = weight && scores ? matchNormalised(tracer, weight) : Value();
  if (!term || !isPlain(scores, element))
    return;
  const bool scaleByMask = scores.getSampling() == SamplingKind::Scale;
  const auto isPrivate = [&](Operation* op) {
    const Type type = op->getResult(0).getType();
    const bool samePattern =
        !isSparse(type) || sparse_tensor::getSparseTensorEncoding(type) ==
                               sparse_tensor::getSparseTensorEncoding(scores.getType());
    return samePattern && op->getBlock() == spmm->getBlock() &&
           llvm::all_of(op->getUsers(), [&](Operation* user) {
             return user == spmm || tracer.ops.contains(user) || isa<tensor::DimOp>(user);
           });
  };
  if (!(scaleByMask || ProductOp(scores).overwritesOut()) || !llvm::all_of(tracer.ops, isPrivate))
    return;

  ImplicitLocOpBuilder builder(FusedLoc::get(spmm.getContext(), {scores.getLoc(), spmm.getLoc()}),
                               spmm);
  const auto [score, weighting] = matchWeighting(tracer, term);
  Value scale = matchScale(tracer, score);
  if (!scale && score != tracer.score)
    return;
  if (scale && matchPattern(scale, m_Constant()))
    scale = builder.clone(*scale.getDefiningOp())->getResult(0);
  // The kernel scales the queries alone.
  const auto scaled = [&](Value tensor, Value number) {
    return createScaled(builder, builder.getLoc(), tensor, number);
  };
  const Value mask = scaled(scores.getOut(), scores.getScaleOut());
  const Value keys = scaled(scores.getB(), scores.getScaleB());
  const Value values = scaled(spmm.getB(), spmm.getScaleB());
  spmm->replaceAllUsesWith(AttentionOp::create(
      builder, spmm.getType(), mask, scores.getA(), keys, values, spmm.getOut(), scores.getScaleA(),
      scores.getAlpha(), scale, weighting, isa_and_present<arith::DivFOp>(score.getDefiningOp()),
      scaleByMask, scores.getTransposeA(), scores.getTransposeB(), spmm.getTransposeB()));
  spmm.erase();
}

struct FuseAttention : impl::FuseAttentionBase<FuseAttention> {
  void runOnOperation() override { getOperation().walk(fuseInto); }
};

}  // namespace
}  // namespace spargo::compiler
