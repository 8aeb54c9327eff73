#include "compiler/outline/sparsifier_limits.h"

#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/generate/schedule.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

template <typename... Ops>
bool bodyHas(linalg::GenericOp op) {
  return llvm::any_of(*op.getBody(), llvm::IsaPred<Ops...>);
}

bool doesNothingWithout(linalg::GenericOp op, function_ref<bool(OpOperand&)> isAbsent) {
  return doesNothing(op, [&](OpOperand& operand) {
    return isAbsent(operand) ? Assumption::absent() : Assumption::present();
  });
}

/// The sparsifier takes any other op for one on dense values, and then stores into a sparse result
/// as if that were dense.
bool isKnownToSparsifier(Operation& op) {
  using namespace arith;
  if (isa<DivFOp, DivSIOp, DivUIOp, ShLIOp, ShRSIOp, ShRUIOp>(op))
    return matchPattern(op.getOperand(1), m_Constant()) && !isConstantZero(op.getOperand(1));
  return isa<AddFOp, AddIOp, AndIOp, BitcastOp, ExtFOp, ExtSIOp, ExtUIOp, FPToSIOp, FPToUIOp,
             IndexCastOp, MulFOp, MulIOp, NegFOp, OrIOp, SIToFPOp, SubFOp, SubIOp, TruncFOp,
             TruncIOp, UIToFPOp, XOrIOp>(op) ||
         isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::ExpM1Op, math::FloorOp, math::Log1pOp,
             math::SinOp, math::SqrtOp, math::TanhOp>(op) ||
         isa<complex::AbsOp, complex::AddOp, complex::Expm1Op, complex::ImOp, complex::Log1pOp,
             complex::MulOp, complex::NegOp, complex::ReOp, complex::SinOp, complex::SqrtOp,
             complex::SubOp, complex::TanhOp>(op) ||
         isa<linalg::IndexOp, linalg::YieldOp>(op) ||
         isa<sparse_tensor::SparseTensorDialect>(op.getDialect());
}

/// The sparsifier crashes on a term that no operand carries along some loop, as in A(i,j) + x(i).
bool hasBroadcastTerm(linalg::GenericOp op) {
  const auto fillsGaps = [](sparse_tensor::UnaryOp unary) {
    return !unary.getAbsentRegion().empty();
  };
  return llvm::none_of(op.getBody()->getOps<sparse_tensor::UnaryOp>(), fillsGaps) &&
         !llvm::all_of(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
           return doesNothingWithout(op, [&](OpOperand& operand) {
             return op.getMatchingIndexingMap(&operand).isFunctionOfDim(loop) ||
                    (op.isDpsInit(&operand) && op.getNumReductionLoops() > 0);
           });
         });
}

/// Whether the index is a sum of multiples of loops that are not yet in `used`.
bool isSumOfNewLoops(AffineExpr index, DenseSet<AffineExpr>& used) {
  const auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return isa<AffineDimExpr>(index) && used.insert(index).second;
  if (index.getKind() == AffineExprKind::Add)
    return isSumOfNewLoops(binary.getLHS(), used) && isSumOfNewLoops(binary.getRHS(), used);
  const auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return index.getKind() == AffineExprKind::Mul && factor && factor.getValue() > 0 &&
         isSumOfNewLoops(binary.getLHS(), used);
}

bool isPlain(AffineExpr index) { return isa<AffineDimExpr, AffineConstantExpr>(index); }

/// Beside loops and constants, the sparsifier takes compound indices only in a product, and those
/// of a sparse tensor only as in a convolution.
bool hasKnownInputIndices(linalg::GenericOp op) {
  const auto isFactor = [&](OpOperand* input) {
    return !op.payloadUsesValueFromOperand(input) ||
           doesNothingWithout(op, [&](OpOperand& operand) { return &operand == input; });
  };
  return llvm::all_of(op.getDpsInputOperands(), [&](OpOperand* input) {
    const bool sparse = isSparse(input->get().getType());
    DenseSet<AffineExpr> used;
    return llvm::all_of(op.getMatchingIndexingMap(input).getResults(), [&](AffineExpr index) {
      if (isa<AffineConstantExpr>(index))
        return true;
      const bool isWindow = index.getKind() == AffineExprKind::Add && op.getNumReductionLoops() > 0;
      if (sparse && !((isPlain(index) || isWindow) && isSumOfNewLoops(index, used)))
        return false;
      return isPlain(index) || llvm::all_of(op.getDpsInputOperands(), isFactor);
    });
  });
}

/// A map's result starts from nothing, so its loops must reach all of it. A dense sum keeps the
/// rest.
bool hasKnownOutputIndices(linalg::GenericOp op) {
  const AffineMap output = op.getIndexingMapsArray().back();
  if (output.isProjectedPermutation())
    return true;
  if (isSparse(op.getType(0)) || op.getNumReductionLoops() == 0 || !skippingCombiner(op))
    return false;
  DenseSet<AffineExpr> used;
  if (output.getNumResults() == 1)
    return isSumOfNewLoops(output.getResult(0), used);
  return llvm::all_of(output.getResults(), isPlain) &&
         llvm::any_of(output.getResults(), llvm::IsaPred<AffineDimExpr>);
}

/// An op that gives nothing for stored entries leaves the sparsifier without a value to go on with.
bool usesMissingValue(Operation& op) {
  auto unary = dyn_cast<sparse_tensor::UnaryOp>(op);
  auto binary = dyn_cast<sparse_tensor::BinaryOp>(op);
  return ((unary && unary.getPresentRegion().empty()) ||
          (binary && binary.getOverlapRegion().empty())) &&
         !llvm::all_of(op.getUsers(), llvm::IsaPred<linalg::YieldOp>);
}

}  // namespace

bool speaksOfStoredEntries(linalg::GenericOp op) {
  return bodyHas<sparse_tensor::UnaryOp, sparse_tensor::BinaryOp, sparse_tensor::ReduceOp,
                 sparse_tensor::SelectOp>(op);
}

Operation* skippingCombiner(linalg::GenericOp op) {
  const Value out = op.getRegionOutputArgs().front();
  Operation* last = op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!last || !out.hasOneUse() || *out.user_begin() != last)
    return nullptr;
  if (isSubtraction(last))
    return last->getOperand(0) == out ? last : nullptr;
  return isAddition(last) || isa<arith::OrIOp, arith::XOrIOp, sparse_tensor::ReduceOp>(last)
             ? last
             : nullptr;
}

bool isSafeToSparsify(linalg::GenericOp op) {
  if (op.getNumResults() != 1 || !hasKnownInputIndices(op) || !hasKnownOutputIndices(op) ||
      hasBroadcastTerm(op) || llvm::any_of(*op.getBody(), usesMissingValue) ||
      (isSparse(op.getType(0)) && !llvm::all_of(*op.getBody(), isKnownToSparsifier)))
    return false;
  // It takes a comparison of two absent entries for false.
  return speaksOfStoredEntries(op) || (!bodyHas<arith::CmpFOp, arith::CmpIOp>(op) &&
                                       (op.getNumReductionLoops() == 0 || skippingCombiner(op)));
}

bool mayRestartReduction(linalg::GenericOp op) {
  if (op.getNumReductionLoops() < 2 || !bodyHas<sparse_tensor::ReduceOp>(op))
    return false;
  const AffineMap output = op.getIndexingMapsArray().back();
  const auto isKept = [&](AffineExpr index) { return output.getResultPosition(index).has_value(); };
  return llvm::any_of(op.getDpsInputOperands(), [&](OpOperand* input) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (const auto encoding = sparse_tensor::getSparseTensorEncoding(input->get().getType()))
      map = encoding.getDimToLvl().compose(map);
    return !std::ranges::is_partitioned(map.getResults(), isKept);
  });
}

bool readsLoopIndices(linalg::GenericOp op) {
  return op.walk([](linalg::IndexOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

bool keepsLoopOrder(linalg::GenericOp op) {
  const AffineMap output = op.getIndexingMapsArray().back();
  if (op.getNumReductionLoops() > 1 ||
      output != AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext())
                    .getMajorSubMap(output.getNumResults()))
    return false;
  const bool outputDecides = op.getNumReductionLoops() == 0 && isSparse(op.getType(0));
  return llvm::all_of(op->getOpOperands(), [&](OpOperand& operand) {
    const auto encoding = sparse_tensor::getSparseTensorEncoding(operand.get().getType());
    const AffineMap map = op.getMatchingIndexingMap(&operand);
    return (!encoding && outputDecides) ||
           (encoding.isIdentity() && map.isProjectedPermutation() && llvm::is_sorted(loopsOf(map)));
  });
}

}  // namespace spargo::compiler
