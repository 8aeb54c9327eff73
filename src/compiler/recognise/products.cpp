#include "compiler/recognise/products.h"

#include "compiler/builders.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

template <typename Op>
Op build(OpBuilder& builder, Location location, const Indexed& a, const Indexed& b,
         const Indexed& out) {
  auto op = Op::create(builder, location, a.tensor, b.tensor, out.tensor);
  op.setTransposeA(!out.has(a.loops.front()));
  op.setTransposeB(out.has(b.loops.front()));
  op.setTransposeOut(!a.has(out.loops.front()));
  op.setConjugateA(a.conjugated);
  op.setConjugateB(b.conjugated);
  mergeScale(builder, op, op.getScaleAMutable(), a.scale);
  mergeScale(builder, op, op.getScaleBMutable(), b.scale);
  mergeScale(builder, op, op.getScaleOutMutable(), out.scale);
  return op;
}

/// With the factor that gives the output's rows on the left.
template <typename Op>
Op buildInOrder(OpBuilder& builder, Location location, const Indexed& one, const Indexed& other,
                const Indexed& out) {
  return one.has(out.loops.front()) ? build<Op>(builder, location, one, other, out)
                                    : build<Op>(builder, location, other, one, out);
}

/// The op of the tensor's one use, or null. Asking its sizes keeps no product alive.
Operation* onlyUseOfValues(Value tensor) {
  auto users = llvm::make_filter_range(tensor.getUsers(),
                                       [](Operation* user) { return !isa<tensor::DimOp>(user); });
  return llvm::hasSingleElement(users) ? *users.begin() : nullptr;
}

}  // namespace

Indexed Indexed::of(linalg::GenericOp op, OpOperand* operand, bool conjugated) {
  Indexed indexed{operand->get(), {}, conjugated};
  for (const AffineExpr loop : op.getMatchingIndexingMap(operand).getResults())
    indexed.loops.push_back(cast<AffineDimExpr>(loop).getPosition());
  return indexed;
}

void Indexed::convert(OpBuilder& builder, Location location, Type element) {
  if (type().getElementType() == element)
    return;
  tensor = createScaled(builder, location, tensor, std::exchange(scale, nullptr));
  tensor = createConversion(builder, location, tensor, type().clone(element));
}

void Indexed::multiply(OpBuilder& builder, Location location, Value number) {
  convert(builder, location, number.getType());
  tensor = createScaled(builder, location, tensor, scale);
  scale = conjugated ? complex::ConjOp::create(builder, location, number) : number;
}

ProductOp unsharedProduct(Value tensor) {
  Operation* made = withoutCasts(tensor).getDefiningOp();
  Operation* user = onlyUseOfValues(tensor);
  const bool fits = isa_and_present<GemmOp, SpgemmOp>(made) && user &&
                    onlyUseOfValues(made->getResult(0)) && made->getBlock() == user->getBlock() &&
                    cast<ProductOp>(made).overwritesOut();
  return fits ? cast<ProductOp>(made) : ProductOp();
}

StringRef whyNoProduct(bool leftSparse, bool rightSparse, bool outSparse, bool vector) {
  if (vector && (rightSparse || outSparse))
    return "one of its vectors is sparse";
  if (vector && !leftSparse)
    return "its matrix is dense";
  if (outSparse && !(leftSparse && rightSparse))
    return "it has a dense factor and no mask, yet a sparse result";
  return {};
}

ProductOp buildProduct(OpBuilder& builder, Location location, const Indexed& left,
                       const Indexed& right, const Indexed& out) {
  if (out.loops.size() == 1)
    return build<SpmvOp>(builder, location, left, right, out);
  if (left.sparse() && right.sparse())
    return buildInOrder<SpgemmOp>(builder, location, left, right, out);
  if (!left.sparse() && !right.sparse())
    return buildInOrder<GemmOp>(builder, location, left, right, out);

  const Indexed& sparse = left.sparse() ? left : right;
  const Indexed& dense = left.sparse() ? right : left;
  // The groups of four must run along the loop that is summed over.
  if (isTwoOfFour(sparse.type()) && out.has(sparse.loops.front()))
    return build<Spmm24Op>(builder, location, sparse, dense, out);
  return build<SpmmOp>(builder, location, sparse, dense, out);
}

std::pair<Indexed, Indexed> factorsOf(ProductOp product, const Indexed& result, unsigned sum) {
  const unsigned row = result.loops[product.getTransposeOut() ? 1 : 0];
  const unsigned column = result.loops[product.getTransposeOut() ? 0 : 1];
  Indexed left{product.getA(), {row, sum}, product.getConjugateA(), product.getScaleA()};
  Indexed right{product.getB(), {sum, column}, product.getConjugateB(), product.getScaleB()};
  if (product.getTransposeA())
    std::swap(left.loops[0], left.loops[1]);
  if (product.getTransposeB())
    std::swap(right.loops[0], right.loops[1]);
  return {left, right};
}

ProductOp buildPrunedProduct(OpBuilder& builder, Location location, const Indexed& weights,
                             const Indexed& other, const Indexed& out) {
  auto op = build<Spmm24Op>(builder, location, weights, other, out);
  op.setPruning(PruningKind::PruneAndCheck);
  return op;
}

ProductOp buildSampledProduct(OpBuilder& builder, Location location, const Indexed& left,
                              const Indexed& right, const Indexed& mask, SamplingKind sampling) {
  if (left.sparse())
    return buildInOrder<MaskedSpgemmOp>(builder, location, left, right, mask);
  auto op = buildInOrder<SddmmOp>(builder, location, left, right, mask);
  op.setSampling(sampling);
  return op;
}

bool isTwoOfFour(Type type) {
  const auto encoding = sparse_tensor::getSparseTensorEncoding(type);
  if (!encoding || encoding.getDimRank() != 2 || encoding.getLvlRank() != 3)
    return false;
  const ArrayRef<sparse_tensor::LevelType> levels = encoding.getLvlTypes();
  const AffineExpr row = getAffineDimExpr(0, type.getContext());
  const AffineExpr column = getAffineDimExpr(1, type.getContext());
  return encoding.getDimToLvl().getResults() == ArrayRef{row, column.floorDiv(4), column % 4} &&
         sparse_tensor::isNOutOfMLT(levels[2]) && levels[2].getN() == 2 &&
         llvm::all_of(levels.drop_back(), sparse_tensor::isDenseLT);
}

}  // namespace spargo::compiler
