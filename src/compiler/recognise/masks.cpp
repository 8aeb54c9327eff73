#include "compiler/recognise/masks.h"

#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/recognise/patterns.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool sameLoops(const Indexed& left, const Indexed& right) {
  return left.loops.size() == right.loops.size() &&
         llvm::all_of(left.loops, [&](unsigned loop) { return right.has(loop); });
}

bool multipliesOnly(const TermScale& scale, const Indexed& factor) {
  return scale.factorCount() == 1 && factor.factor == scale.first;
}

/// A product that is only used under a mask is computed there alone.
LogicalResult maskProduct(linalg::GenericOp op, PatternRewriter& rewriter) {
  const std::optional<Term> term = matchYieldedTerm(op);
  if (!term)
    return failure();
  const Indexed out = Indexed::of(op, op.getDpsInitOperand(0));
  SmallVector<Indexed> factors = indexedFactors(*term);
  auto* found = llvm::find_if(factors, [&](const Indexed& factor) {
    return unsharedProduct(factor.tensor) && !factor.conjugated && sameLoops(factor, out) &&
           factor.type().getElementType() == out.type().getElementType();
  });
  if (found == factors.end())
    return failure();
  const Indexed full = *found;
  ProductOp product = unsharedProduct(full.tensor);
  factors.erase(found);
  std::optional<Mask> mask;
  if (!takeMask(*term, out, factors, mask) || !mask || !factors.empty())
    return failure();
  // Where a sparse product has no entry, its dense form has a zero that a sparse result would keep.
  if (isa<SpgemmOp>(product) && (!mask->multiplies || (!full.sparse() && out.sparse())))
    return failure();

  const auto ofProduct = llvm::filter_to_vector(
      term->boundScales(), [&](const TermScale& scale) { return multipliesOnly(scale, full); });
  if (ofProduct.size() > (hasUnscaledSums(product) ? 1U : 0U))
    return failure();

  const auto [left, right] = factorsOf(product, full, op.getNumLoops());
  buildSizeChecks(rewriter, op);
  const SmallVector<Value> alphas = {
      term->buildFreeScale(rewriter),
      ofProduct.empty() ? Value() : term->build(rewriter, ofProduct[0])};
  ProductOp masked = buildMasked(rewriter, product.getLoc(), *term, left, right, *mask,
                                 out.type().getElementType());
  copySumScales(product, masked);
  for (const Value alpha : alphas)
    mergeScale(rewriter, masked, masked.getAlphaMutable(), alpha);
  rewriter.replaceOp(op, finishMasked(rewriter, masked, *term, *mask, out, /*inOutsFormat=*/true));
  return success();
}

}  // namespace

SmallVector<Indexed> indexedFactors(const Term& term) {
  SmallVector<Indexed> factors;
  for (const auto [number, factor] : llvm::enumerate(term.factors))
    factors.emplace_back(Indexed::of(term.op, factor.operand, factor.conjugated)).factor = number;
  return factors;
}

Indexed withOwnScales(OpBuilder& builder, const Term& term, Indexed factor) {
  for (const TermScale& scale : term.boundScales())
    if (multipliesOnly(scale, factor))
      factor.multiply(builder, term.op->getLoc(), term.build(builder, scale));
  return factor;
}

bool takeMask(const Term& term, const Indexed& out, SmallVector<Indexed>& factors,
              std::optional<Mask>& mask) {
  const auto isMask = [&](const Indexed& tensor) {
    return out.loops.size() == 2 && tensor.sparse() && !tensor.conjugated && sameLoops(tensor, out);
  };
  if (auto* found = llvm::find_if(factors, isMask); found != factors.end()) {
    mask = {*found, true};
    factors.erase(found);
    return term.gates.empty();
  }
  if (term.gates.size() == 1 && isMask(Indexed::of(term.op, term.gates.front())))
    mask = {Indexed::of(term.op, term.gates.front()), false};
  return term.gates.empty() || mask;
}

bool followsMask(const Term& term, const TermScale& scale, const std::optional<Mask>& mask) {
  return mask && mask->multiplies && scale.factorCount() == term.factors.size();
}

ProductOp buildMasked(OpBuilder& builder, Location location, const Term& term, const Indexed& left,
                      const Indexed& right, const Mask& mask, Type element) {
  Indexed values = mask.indexed;
  values.convert(builder, location, element);
  values = withOwnScales(builder, term, values);
  ProductOp product =
      buildSampledProduct(builder, location, left, right, values,
                          mask.multiplies ? SamplingKind::Scale : SamplingKind::Add);
  if (!mask.multiplies)
    overwriteOut(builder, product);
  return product;
}

Value finishMasked(OpBuilder& builder, ProductOp product, const Term& term, const Mask& mask,
                   const Indexed& out, bool inOutsFormat) {
  const Location location = product.getLoc();
  Value result = product->getResult(0);
  for (const TermScale& scale : term.boundScales())
    if (followsMask(term, scale, mask))
      result = createScaled(builder, location, result, term.build(builder, scale));

  const RankedTensorType type =
      inOutsFormat || out.sparse() ? out.type() : compressedType(out.type(), {0, 1}, true);
  if (mask.indexed.loops != out.loops)
    return TransposeOp::create(builder, location, type, result, ArrayRef<int32_t>{1, 0});
  return inOutsFormat ? createConversion(builder, location, result, type) : result;
}

void addMaskPatterns(RewritePatternSet& patterns) { patterns.add(maskProduct); }

}  // namespace spargo::compiler
