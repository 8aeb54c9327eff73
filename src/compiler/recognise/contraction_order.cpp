// Cuts a sum over three or more factors into smaller sums, the cheapest first. Sizes are not known
// yet, so a sum counts as cheap if its result has few dimensions, and then if it has few loops.

#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/recognise/masks.h"
#include "compiler/recognise/patterns.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using LoopSet = SetVector<unsigned>;

LoopSet loopsIn(ArrayRef<Indexed> tensors) {
  LoopSet loops;
  for (const Indexed& tensor : tensors)
    loops.insert_range(tensor.loops);
  return loops;
}

bool isWithin(ArrayRef<unsigned> loops, ArrayRef<unsigned> others) {
  return llvm::all_of(loops, [&](unsigned loop) { return llvm::is_contained(others, loop); });
}

SmallVector<Indexed> sparseOnes(ArrayRef<Indexed> tensors) {
  return llvm::filter_to_vector<1>(tensors, [](const Indexed& one) { return one.sparse(); });
}

/// The factors that have one loop, summed over it and over any others that they alone have.
struct InnerSum {
  InnerSum(ArrayRef<Indexed> all, const Indexed& out, unsigned summed) {
    for (const Indexed& factor : all)
      (factor.has(summed) ? factors : others).push_back(factor);
    loops = loopsIn(factors).takeVector();
    // A sparse factor that adds no loop can only make the sum cheaper.
    for (const Indexed& factor : std::exchange(others, {}))
      (factor.sparse() && isWithin(factor.loops, loops) ? factors : others).push_back(factor);
    isMaskedProduct =
        loops.size() == 3 && factors.size() == 3 &&
        llvm::count_if(factors, [&](const auto& one) { return one.has(summed); }) == 2 &&
        llvm::all_of(factors, [&](const Indexed& one) {
          return one.sparse() && one.loops.size() == 2 &&
                 llvm::count_if(factors, [&](const Indexed& other) {
                   return isWithin(one.loops, other.loops);
                 }) == 1;
        });
    const LoopSet needed = loopsIn(others);
    kept = isMaskedProduct ? factors.back().loops
                           : llvm::filter_to_vector<2>(loops, [&](unsigned loop) {
                               return out.has(loop) || needed.contains(loop);
                             });
  }

  /// Whether the result can be dense, at a cost that some dense tensor has paid already.
  bool mayBeDense(ArrayRef<Indexed> all, const Indexed& out) const {
    const auto holdsIt = [&](const Indexed& one) {
      return !one.sparse() && isWithin(kept, one.loops);
    };
    const LoopSet ofSparse = loopsIn(sparseOnes(all));
    return !isMaskedProduct &&
           (kept.empty() || holdsIt(out) || llvm::any_of(all, holdsIt) ||
            (sparseOnes(factors).size() < factors.size() &&
             llvm::count_if(kept, [&](unsigned loop) { return ofSparse.contains(loop); }) <= 1));
  }

  bool mayBeSparse() const { return isWithin(kept, loopsIn(sparseOnes(factors)).getArrayRef()); }

  auto cost() const { return std::tuple(kept.size(), !isMaskedProduct, loops.size()); }

  SmallVector<Indexed> factors, others;
  SmallVector<unsigned> loops;
  SmallVector<unsigned, 2> kept;
  bool isMaskedProduct = false;
};

/// out + scale * the product of the factors. A null scale stands for 1.
Value buildSum(OpBuilder& builder, Location location, ArrayRef<Indexed> factors, const Indexed& out,
               Value scale) {
  LoopSet loops = loopsIn(out);
  loops.insert_range(loopsIn(factors));
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  const auto addMap = [&](const Indexed& tensor) {
    const auto places = llvm::map_to_vector(tensor.loops, [&](unsigned loop) -> unsigned {
      return llvm::find(loops, loop) - loops.begin();
    });
    maps.push_back(
        AffineMap::getMultiDimMapWithTargets(loops.size(), places, builder.getContext()));
  };
  for (const Indexed& factor : factors) {
    inputs.push_back(factor.tensor);
    addMap(factor);
  }
  addMap(out);
  SmallVector<utils::IteratorType> iterators(out.loops.size(), utils::IteratorType::parallel);
  iterators.resize(loops.size(), utils::IteratorType::reduction);
  const auto addTerm = [&](OpBuilder& body, Location, ValueRange items) {
    Value term;
    for (auto [factor, item] : llvm::zip(factors, items))
      term =
          createProduct(body, location, term,
                        factor.conjugated ? complex::ConjOp::create(body, location, item) : item);
    term = createProduct(body, location, term, scale);
    linalg::YieldOp::create(body, location, createSum(body, location, items.back(), term));
  };
  return linalg::GenericOp::create(builder, location, out.type(), inputs, out.tensor, maps,
                                   iterators, addTerm)
      .getResult(0);
}

Indexed buildInnerSum(OpBuilder& builder, Location location, const InnerSum& sum, bool isDense) {
  SmallVector<Value> sizes;
  for (const unsigned loop : sum.kept) {
    const Indexed& has =
        *llvm::find_if(sum.factors, [&](const Indexed& one) { return one.has(loop); });
    sizes.push_back(tensor::DimOp::create(builder, location, has.tensor,
                                          llvm::find(has.loops, loop) - has.loops.begin()));
  }
  const Type element = sum.factors.front().type().getElementType();
  auto type =
      RankedTensorType::get(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic), element);
  if (!isDense) {
    const bool hasRows = llvm::any_of(sparseOnes(sum.factors), [&](const Indexed& one) {
      const sparse_tensor::SparseTensorType stored(one.type());
      return stored.isDenseLvl(0) && stored.isIdentity() && one.loops[0] == sum.kept[0];
    });
    type = compressedType(type, llvm::to_vector(llvm::seq<unsigned>(sizes.size())),
                          hasRows && sizes.size() > 1);
  }
  Indexed result{tensor::EmptyOp::create(builder, location, type, sizes), sum.kept};
  if (isDense)
    result.tensor = linalg::FillOp::create(builder, location,
                                           createZero(builder, location, element), result.tensor)
                        .getResult(0);
  result.tensor = buildSum(builder, location, sum.factors, result, nullptr);
  return result;
}

LogicalResult splitContraction(linalg::GenericOp op, PatternRewriter& rewriter) {
  std::string whyNot;
  const std::optional<Term> term = matchAddedTerm(op, whyNot);
  if (!term || term->factors.size() < 3 || !term->gates.empty() || !term->boundScales().empty() ||
      op.getNumReductionLoops() == 0 || whyNoContraction(op).empty() ||
      llvm::any_of(term->factors, [&](const TermFactor& one) { return op.isDpsInit(one.operand); }))
    return rewriter.notifyMatchFailure(op, "it is one product already, or none of three factors");
  const Indexed out = Indexed::of(op, op.getDpsInitOperand(0));
  const Type element = out.type().getElementType();
  SmallVector<Indexed> factors = indexedFactors(*term);
  // An inner sum of half width would be rounded, and a loop that no factor has would be lost.
  if (isa<Float16Type, BFloat16Type>(element) || loopsIn(factors).size() != op.getNumLoops())
    return failure();

  std::optional<InnerSum> best;
  unsigned bestLoop = 0;
  for (const unsigned loop : loopsIn(factors)) {
    if (out.has(loop))
      continue;
    const InnerSum sum(factors, out, loop);
    // A dense tensor's zeros would become entries of a sparse result.
    const bool fits = sum.mayBeSparse() || (sum.mayBeDense(factors, out) &&
                                            (!out.sparse() || sparseOnes(sum.factors).empty()));
    const bool helps = sum.loops.size() < op.getNumLoops() ||
                       (sum.isMaskedProduct && op.getNumReductionLoops() > 1);
    if (fits && helps && (!best || sum.cost() < best->cost())) {
      best = sum;
      bestLoop = loop;
    }
  }
  if (!best || (best->kept.empty() && out.sparse() && !sparseOnes(best->factors).empty()))
    return rewriter.notifyMatchFailure(op, "no inner sum spares a loop");

  buildSizeChecks(rewriter, op);
  for (Indexed& factor : factors)
    factor.convert(rewriter, op.getLoc(), element);
  InnerSum sum(factors, out, bestLoop);
  const bool isDense =
      sum.mayBeDense(factors, out) && (!out.sparse() || sparseOnes(sum.factors).empty());
  sum.others.push_back(buildInnerSum(rewriter, op.getLoc(), sum, isDense));
  rewriter.replaceOp(
      op, buildSum(rewriter, op.getLoc(), sum.others, out, term->buildFreeScale(rewriter)));
  return success();
}

}  // namespace

void addOrderingPatterns(RewritePatternSet& patterns) { patterns.add(splitContraction); }

}  // namespace spargo::compiler
