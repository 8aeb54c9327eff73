// Finds products in linalg.generic ops: chains of matrices, with or without a mask.

#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/recognise/patterns.h"
#include "compiler/recognise/products.h"
#include "compiler/recognise/term.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

struct Mask {
  Indexed indexed;
  bool multiplies;  ///< Otherwise only its pattern counts.
};

/// out += scale * mask * chain[0] * chain[1] * ..., where neighbours share one reduction loop.
struct Contraction {
  Term term;
  Indexed out;
  SmallVector<Indexed> chain;
  std::optional<Mask> mask;
  bool maskIsOut = false;
};

bool sameLoops(const Indexed& left, const Indexed& right) {
  return left.loops.size() == right.loops.size() &&
         llvm::all_of(left.loops, [&](unsigned loop) { return right.has(loop); });
}

/// Takes the sparse matrix that is indexed like the output from the factors or the gates. Returns
/// whether that leaves no gate.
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

SmallVector<Indexed> indexedFactors(const Term& term) {
  return llvm::map_to_vector(term.factors, [&](const TermFactor& factor) {
    return Indexed::of(term.op, factor.operand, factor.conjugated);
  });
}

bool readsOutput(const Term& term) {
  return llvm::any_of(term.factors, [op = term.op](const TermFactor& factor) mutable {
    return op.isDpsInit(factor.operand);
  });
}

/// Orders the factors from the output's rows to its columns, or to a vector. Empty if they do not
/// form such a path.
SmallVector<Indexed> chainOf(SmallVector<Indexed> factors, const Indexed& out) {
  SmallVector<Indexed> chain;
  for (unsigned loop = out.loops.front(); !factors.empty();) {
    const auto touches = [&](const Indexed& factor) { return factor.has(loop); };
    if (llvm::count_if(factors, touches) != 1)
      return {};
    auto* found = llvm::find_if(factors, touches);
    const Indexed& next = chain.emplace_back(*found);
    factors.erase(found);
    if (factors.empty() && out.loops.size() == 1)
      return next.loops.size() == 1 ? chain : SmallVector<Indexed>();
    if (next.loops.size() != 2)
      return {};
    loop = next.loops[next.loops[0] == loop ? 1 : 0];
    if (factors.empty() != out.has(loop))
      return {};
  }
  return chain;
}

StringRef whyNoKernel(const Contraction& found) {
  const ArrayRef<Indexed> chain = found.chain;
  if (found.mask) {
    if (chain.size() != 2 || chain[0].sparse() != chain[1].sparse())
      return "a masked product needs two dense factors or two sparse ones";
    return chain[0].sparse() && !found.mask->multiplies
               ? "a product of sparse factors must be multiplied by its mask"
               : "";
  }
  bool rightSparse = chain.back().sparse();
  for (const Indexed& left : llvm::reverse(chain.drop_back())) {
    const bool outSparse =
        &left == &chain.front() ? found.out.sparse() : left.sparse() && rightSparse;
    const StringRef why =
        whyNoProduct(left.sparse(), rightSparse, outSparse, found.out.loops.size() == 1);
    if (!why.empty())
      return why;
    rightSparse = outSparse;
  }
  return {};
}

std::optional<Contraction> matchContraction(linalg::GenericOp op, std::string& whyNot) {
  const std::optional<Term> term = matchAddedTerm(op, whyNot);
  if (!term)
    return std::nullopt;
  Contraction found{*term, Indexed::of(op, op.getDpsInitOperand(0))};
  SmallVector<Indexed> factors = indexedFactors(*term);
  const size_t rank = found.out.loops.size();
  if (rank == 0 || rank > 2) {
    whyNot = "its result is neither a vector nor a matrix";
    return std::nullopt;
  }
  if (!readsOutput(*term) && takeMask(*term, found.out, factors, found.mask))
    found.chain = chainOf(factors, found.out);
  if (found.chain.size() < 2 || op.getNumLoops() != rank + found.chain.size() - 1) {
    whyNot = "its operands are not indexed like the factors of a matrix product";
    return std::nullopt;
  }
  found.maskIsOut = !term->gates.empty() && op.isDpsInit(term->gates.front());
  whyNot = whyNoKernel(found);
  return whyNot.empty() ? std::optional(found) : std::nullopt;
}

/// left * right in a new tensor, which is sparse if both are.
Indexed buildIntermediate(OpBuilder& builder, Location location, const Indexed& left,
                          const Indexed& right, Type element) {
  Indexed result;
  SmallVector<Value> sizes;
  for (const auto& [own, other] : {std::tie(left, right), std::tie(right, left)})
    for (const auto [dimension, loop] : llvm::enumerate(own.loops))
      if (!other.has(loop)) {
        result.loops.push_back(loop);
        sizes.push_back(tensor::DimOp::create(builder, location, own.tensor, dimension));
      }
  auto type =
      RankedTensorType::get(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic), element);
  if (left.sparse() && right.sparse())
    type = compressedType(type, {0, 1}, /*denseFirst=*/true);
  result.tensor = tensor::EmptyOp::create(builder, location, type, sizes);
  ProductOp product = buildProduct(builder, location, left, right, result);
  overwriteOut(builder, product);
  result.tensor = product->getResult(0);
  return result;
}

/// scale * left * right under the mask, as a tensor that is indexed like `out` and has its type if
/// `inOutsFormat`, or else stays sparse.
Value buildMasked(OpBuilder& builder, Location location, const Indexed& left, const Indexed& right,
                  Mask mask, Value scale, const Indexed& out, bool inOutsFormat) {
  const Type element = out.type().getElementType();
  mask.indexed.tensor =
      createConversion(builder, location, mask.indexed.tensor, mask.indexed.type().clone(element));
  ProductOp product =
      buildSampledProduct(builder, location, left, right, mask.indexed,
                          mask.multiplies ? SamplingKind::Scale : SamplingKind::Add);
  scaleAlpha(builder, product, scale);
  if (!mask.multiplies)
    overwriteOut(builder, product);

  const RankedTensorType type =
      inOutsFormat || out.sparse() ? out.type() : compressedType(out.type(), {0, 1}, true);
  if (mask.indexed.loops != out.loops)
    return TransposeOp::create(builder, location, type, product->getResult(0),
                               ArrayRef<int32_t>{1, 0});
  return inOutsFormat ? createConversion(builder, location, product->getResult(0), type)
                      : product->getResult(0);
}

Value buildContraction(OpBuilder& builder, const Contraction& found) {
  linalg::GenericOp op = found.term.op;
  const Location location = op.getLoc();
  const Value scale = found.term.buildScale(builder);
  const Indexed& left = found.chain.front();
  Indexed right = found.chain.back();
  if (found.mask && !found.maskIsOut) {
    buildSizeChecks(builder, op);
    const bool alone = startsFromZero(found.out.tensor);
    const Value masked =
        buildMasked(builder, location, left, right, *found.mask, scale, found.out, alone);
    return alone ? masked
                 : createElementwise(builder, location, found.out.tensor, masked, createSum);
  }

  for (const Indexed& middle : llvm::reverse(ArrayRef(found.chain).drop_front().drop_back()))
    right = buildIntermediate(builder, location, middle, right, found.out.type().getElementType());
  ProductOp product;
  if (found.maskIsOut)
    product = buildSampledProduct(builder, location, left, right, found.out, SamplingKind::Add);
  else if (!op->hasAttr(kDense24Attr) || left.sparse() || right.sparse())
    product = buildProduct(builder, location, left, right, found.out);
  else if (left.tensor == op.getInputs().front())
    product = buildPrunedProduct(builder, location, left, right, found.out);
  else
    product = buildPrunedProduct(builder, location, right, left, found.out);
  scaleAlpha(builder, product, scale);
  return product->getResult(0);
}

LogicalResult recogniseContraction(linalg::GenericOp op, PatternRewriter& rewriter) {
  std::string whyNot;
  const std::optional<Contraction> found = matchContraction(op, whyNot);
  if (!found)
    return rewriter.notifyMatchFailure(op, whyNot);
  rewriter.replaceOp(op, buildContraction(rewriter, *found));
  return success();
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

  const auto [left, right] = factorsOf(product, full, op.getNumLoops());
  buildSizeChecks(rewriter, op);
  const Value scale =
      createProduct(rewriter, op.getLoc(), term->buildScale(rewriter), product.getAlpha());
  rewriter.replaceOp(op, buildMasked(rewriter, product.getLoc(), left, right, *mask, scale, out,
                                     /*inOutsFormat=*/true));
  return success();
}

}  // namespace

void addContractionPatterns(RewritePatternSet& patterns) {
  patterns.add(recogniseContraction).add(maskProduct);
}

std::string whyNoContraction(linalg::GenericOp op) {
  std::string whyNot;
  matchContraction(op, whyNot);
  return whyNot;
}

}  // namespace spargo::compiler
