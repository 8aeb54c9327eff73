#include "compiler/analysis/reductions.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {

sparse_tensor::ReduceOp findCustomReduction(linalg::GenericOp op, unsigned result) {
  for (Operation* user : op.getRegionOutputArgs()[result].getUsers()) {
    auto reduce = dyn_cast<sparse_tensor::ReduceOp>(user);
    if (reduce && (!op.getRegion().isAncestor(reduce.getIdentity().getParentRegion()) ||
                   matchPattern(reduce.getIdentity(), m_Constant())))
      return reduce;
  }
  return nullptr;
}

Value buildStart(OpBuilder& builder, sparse_tensor::ReduceOp op) {
  const Value given = op.getIdentity();
  return matchPattern(given, m_Constant()) ? builder.clone(*given.getDefiningOp())->getResult(0)
                                           : given;
}

bool startsFromIdentity(sparse_tensor::ReduceOp op) {
  Block& region = op.getRegion().front();
  Operation* step = region.getTerminator()->getOperand(0).getDefiningOp();
  Attribute start;
  if (!step ||
      !std::ranges::is_permutation(SmallVector<Value>(step->getOperands()),
                                   SmallVector<Value>(region.getArguments())) ||
      !matchPattern(op.getIdentity(), m_Constant(&start)))
    return false;
  if (isAddition(step))
    return isConstantZero(op.getIdentity());
  const bool hasNeutralElement =
      isa<arith::MulFOp, arith::MulIOp, arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp,
          arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp, arith::AndIOp, arith::OrIOp,
          arith::XOrIOp>(step);
  return hasNeutralElement && !op.getType().isIndex() && *arith::getNeutralElement(step) == start;
}

}  // namespace spargo::compiler
