// Finds SDDMM, a softmax or normalisation of each row, and SpMM. However the middle is cut into
// ops, inlining them all gives one scalar expression for an entry's weight, and that is what is
// matched.

#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/fuse/row_tracer.h"
#include "compiler/passes.h"
#include "compiler/recognise/scalings.h"
#include "compiler/stored_entries.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEATTENTION
#include "compiler/passes.h.inc"

namespace {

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
Value matchNormalised(RowTracer& tracer, Value weight) {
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

/// The op that divides the product by its rows' sums of weights, if nothing else reads the product.
linalg::GenericOp matchDivisionAfter(RowTracer& tracer, SpmmOp spmm, Value weight) {
  const auto users =
      llvm::filter_to_vector(spmm->getUsers(), std::not_fn(llvm::IsaPred<tensor::DimOp>));
  auto op = users.size() == 1 ? dyn_cast<linalg::GenericOp>(users[0]) : nullptr;
  if (!op || op.getNumDpsInputs() != 2 || op.getNumResults() != 1 ||
      op->getBlock() != spmm->getBlock() || op.getInputs()[0] != spmm.getResult())
    return nullptr;
  Block& body = *op.getBody();
  auto quotient = body.getTerminator()->getOperand(0).getDefiningOp<arith::DivFOp>();
  const SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  const bool dividesRows = quotient && quotient.getLhs() == body.getArgument(0) &&
                           quotient.getRhs() == body.getArgument(1) &&
                           maps[1] == maps[0].getMajorSubMap(1);
  return dividesRows && isSame(weight, tracer.sums.lookup(tracer.trace(op.getInputs()[1])))
             ? op
             : nullptr;
}

/// 1 for each row that has an entry, and 0 for the others.
Value createRowMarks(ImplicitLocOpBuilder& builder, Value matrix, Type element) {
  const Value rows = tensor::DimOp::create(builder, matrix, 0);
  const auto type = RankedTensorType::get({ShapedType::kDynamic}, element);
  const Value zeros =
      linalg::FillOp::create(builder, createZero(builder, builder.getLoc(), element),
                             tensor::EmptyOp::create(builder, type, rows).getResult())
          .getResult(0);
  const Value one = createNumber(builder, builder.getLoc(), element, 1);
  const AffineMap both = builder.getMultiDimIdentityMap(2);
  using enum utils::IteratorType;
  return linalg::GenericOp::create(
             builder, type, matrix, zeros, ArrayRef{both, both.getMajorSubMap(1)},
             ArrayRef{parallel, reduction},
             [&](OpBuilder& body, Location location, ValueRange items) {
               const Value mark = createIfPresent(body, location, items[0], one);
               const Value any = arith::MaximumFOp::create(body, location, items[1], mark);
               linalg::YieldOp::create(body, location, any);
             })
      .getResult(0);
}

/// T, in the other matrix's entry times T. The entry may be converted as the runtime would.
Value matchWeighed(RowTracer& tracer, Value term) {
  auto product = term.getDefiningOp<arith::MulFOp>();
  for (unsigned side = 0; product && side < 2; ++side) {
    Value factor = product.getOperand(side);
    if (Operation* cast = factor.getDefiningOp();
        cast && cast->getNumOperands() == 1 &&
        (cast->getOperand(0).getType().isInteger(1) ? isa<arith::UIToFPOp>(cast)
                                                    : isa<arith::ExtFOp, arith::SIToFPOp>(cast)))
      factor = cast->getOperand(0);
    if (factor == tracer.entry)
      return product.getOperand(1 - side);
  }
  return {};
}

/// S, in exp(S - max(S)), exp(S) or S itself.
std::pair<Value, WeightingKind> matchWeighting(RowTracer& tracer, Value term) {
  auto power = term.getDefiningOp<math::ExpOp>();
  if (!power)
    return {term, WeightingKind::Score};
  auto shifted = power.getOperand().getDefiningOp<arith::SubFOp>();
  if (shifted && isSame(shifted.getLhs(), tracer.maxima.lookup(shifted.getRhs())))
    return {shifted.getLhs(), WeightingKind::Softmax};
  return {power.getOperand(), WeightingKind::Exponential};
}

/// The number c, in c times the SDDMM's result or in that over c. Null for anything else.
Value matchScale(RowTracer& tracer, Value scaled) {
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

/// The one matrix that gives the kernel its pattern, and the values that scale its scores or weigh
/// them. Null if those differ.
Value buildMask(ImplicitLocOpBuilder& builder, RowTracer& tracer, bool scales, bool weighs) {
  if (!scales)
    return weighs ? tracer.other : tracer.pattern;
  const Value mask = tracer.scores.getOut();
  if (weighs) {
    auto converted = mask.getDefiningOp<ConvertOp>();
    const bool isOther =
        tracer.other == mask || (converted && tracer.other == converted.getSource());
    return isOther && !tracer.scores.getScaleOut() ? mask : Value();
  }
  const Value scaled = createScaled(builder, builder.getLoc(), mask, tracer.scores.getScaleOut());
  if (tracer.hasSamePattern(mask))
    return scaled;
  if (storesPadding(mask))
    return {};
  return createElementwise(builder, builder.getLoc(), scaled, tracer.pattern,
                           [](OpBuilder& body, Location location, Value value, Value gate) {
                             return createWhereStored(body, location, gate, value);
                           });
}

void fuseAttentionInto(SpmmOp spmm) {
  const Type element = getElementTypeOrSelf(spmm.getResult());
  if (!isa<Float32Type, Float64Type>(element) || !isPlain(spmm, element) || spmm.getAlpha() ||
      spmm.getScaleA() || !ProductOp(spmm).overwritesOut() || spmm.getTransposeA())
    return;
  RowTracer tracer(spmm.getA());
  const Value weight = tracer.trace(spmm.getA());
  ProductOp scores = tracer.scores;
  if (!weight || !scores || !isPlain(scores, element))
    return;
  Value term = matchNormalised(tracer, weight);
  linalg::GenericOp division = term ? nullptr : matchDivisionAfter(tracer, spmm, weight);
  if (division)
    term = weight;
  auto sampled = dyn_cast<SddmmOp>(*scores);
  const bool scaleByMask = sampled && sampled.getSampling() == SamplingKind::Scale;
  const auto isPrivate = [&](Operation* op) {
    return op->getBlock() == spmm->getBlock() && llvm::all_of(op->getUsers(), [&](Operation* user) {
             return user == spmm || user == division || tracer.ops.contains(user) ||
                    isa<tensor::DimOp>(user);
           });
  };
  if (!term || !(scaleByMask || scores.overwritesOut()) || !llvm::all_of(tracer.ops, isPrivate))
    return;

  const Value weighed = matchWeighed(tracer, term);
  const auto [score, weighting] = matchWeighting(tracer, weighed ? weighed : term);
  Value scale = matchScale(tracer, score);
  if ((!scale && score != tracer.score) || (weighed && weighting == WeightingKind::Score))
    return;
  ImplicitLocOpBuilder builder(FusedLoc::get(spmm.getContext(), {scores.getLoc(), spmm.getLoc()}),
                               spmm);
  const Value mask = buildMask(builder, tracer, scaleByMask, weighed != nullptr);
  if (!mask)
    return;
  if (scale && matchPattern(scale, m_Constant()))
    scale = builder.clone(*scale.getDefiningOp())->getResult(0);
  // The kernel scales the queries alone.
  const Value keys = createScaled(builder, builder.getLoc(), scores.getB(), scores.getScaleB());
  const Value values = createScaled(builder, builder.getLoc(), spmm.getB(), spmm.getScaleB());
  spmm->replaceAllUsesWith(AttentionOp::create(
      builder, spmm.getType(), mask, scores.getA(), keys, values, spmm.getOut(), scores.getScaleA(),
      scores.getAlpha(), scale, weighting, isa_and_present<arith::DivFOp>(score.getDefiningOp()),
      scaleByMask, scores.getTransposeA(), scores.getTransposeB(), spmm.getTransposeB(),
      weighed != nullptr));
  // All that is left of the division is the 0 / 0 of a row without entries.
  if (division)
    division.getInputsMutable()[1].set(createRowMarks(builder, mask, element));
  spmm.erase();
}

struct FuseAttention : impl::FuseAttentionBase<FuseAttention> {
  void runOnOperation() override { getOperation().walk(fuseAttentionInto); }
};

}  // namespace
}  // namespace spargo::compiler
