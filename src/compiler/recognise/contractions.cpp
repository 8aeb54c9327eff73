// Finds products in linalg.generic ops: chains of matrices, with or without a mask.

#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/recognise/masks.h"
#include "compiler/recognise/patterns.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// out += mask * chain[0] * chain[1] * ..., where neighbours share one reduction loop.
struct Contraction {
  Term term;
  Indexed out;
  SmallVector<Indexed> chain;
  std::optional<Mask> mask;
  bool maskIsOut = false;

  /// The scales that multiply a product of several factors within the sum.
  SmallVector<TermScale> termScales() const {
    return llvm::filter_to_vector(term.boundScales(), [&](const TermScale& scale) {
      return scale.factorCount() > 1 && !followsMask(term, scale, mask);
    });
  }
};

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
  if (found.termScales().size() > 1)
    return "it scales a product of elements twice";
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
    type = compressedType(type, {0, 1}, sparse_tensor::SparseTensorType(left.type()).isDenseLvl(0));
  result.tensor = tensor::EmptyOp::create(builder, location, type, sizes);
  ProductOp product = buildProduct(builder, location, left, right, result);
  overwriteOut(builder, product);
  result.tensor = product->getResult(0);
  return result;
}

Value buildContraction(OpBuilder& builder, const Contraction& found) {
  linalg::GenericOp op = found.term.op;
  const Location location = op.getLoc();
  const Type element = found.out.type().getElementType();
  const Value alpha = found.term.buildFreeScale(builder);
  const SmallVector<TermScale> termScales = found.termScales();
  const Value termScale = termScales.empty() ? Value() : found.term.build(builder, termScales[0]);
  const auto scaleSums = [&](ProductOp product) {
    mergeScale(builder, product, product.getAlphaMutable(), alpha);
    mergeScale(builder, product, product.getScaleTermsMutable(), termScale);
  };
  const SmallVector<Indexed> chain = llvm::map_to_vector(found.chain, [&](const Indexed& factor) {
    return withOwnScales(builder, found.term, factor);
  });
  const Indexed& left = chain.front();
  Indexed right = chain.back();
  if (found.mask && !found.maskIsOut) {
    buildSizeChecks(builder, op);
    const ProductOp product =
        buildMasked(builder, location, found.term, left, right, *found.mask, element);
    scaleSums(product);
    const bool alone = startsFromZero(found.out.tensor);
    const Value masked = finishMasked(builder, product, found.term, *found.mask, found.out, alone);
    return alone ? masked
                 : createElementwise(builder, location, found.out.tensor, masked, createSum);
  }

  for (const Indexed& middle : llvm::reverse(ArrayRef(chain).drop_front().drop_back()))
    right = buildIntermediate(builder, location, middle, right, element);
  ProductOp product;
  if (found.maskIsOut)
    product = buildSampledProduct(builder, location, left, right, found.out, SamplingKind::Add);
  else if (!op->hasAttr(kDense24Attr) || left.sparse() || right.sparse())
    product = buildProduct(builder, location, left, right, found.out);
  else if (found.chain.front().tensor == op.getInputs().front())
    product = buildPrunedProduct(builder, location, left, right, found.out);
  else
    product = buildPrunedProduct(builder, location, right, left, found.out);
  scaleSums(product);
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

}  // namespace

void addContractionPatterns(RewritePatternSet& patterns) { patterns.add(recogniseContraction); }

std::string whyNoContraction(linalg::GenericOp op) {
  std::string whyNot;
  matchContraction(op, whyNot);
  return whyNot;
}

}  // namespace spargo::compiler
