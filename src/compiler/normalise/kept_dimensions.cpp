#include "compiler/normalise/kept_dimensions.h"

#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {

void dropKeptDimensions(linalg::GenericOp op) {
  for (OpResult result : op->getResults()) {
    OpOperand& out = *op.getDpsInitOperand(result.getResultNumber());
    const auto type = cast<RankedTensorType>(result.getType());
    const AffineMap map = op.getMatchingIndexingMap(&out);
    // A kept dimension joins the one before it, or else the first after.
    ReassociationIndices kept;
    SmallVector<ReassociationIndices> groups;
    for (const int64_t dimension : llvm::seq(type.getRank())) {
      if (map.getResult(dimension) == 0 && type.getDimSize(dimension) == 1)
        kept.push_back(dimension);
      else
        groups.push_back(groups.empty() ? kept : ReassociationIndices());
      if (!groups.empty())
        groups.back().push_back(dimension);
    }
    if (kept.empty() || isSparse(type))
      continue;

    ImplicitLocOpBuilder builder(op.getLoc(), op);
    out.set(tensor::CollapseShapeOp::create(builder, out.get(), groups));
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[out.getOperandNumber()] = map.dropResults(kept);
    op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));

    const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    result.setType(out.get().getType());
    builder.setInsertionPointAfter(op);
    const Value whole = tensor::ExpandShapeOp::create(builder, type, result, groups);
    for (OpOperand* use : uses)
      use->set(whole);
  }
}

}  // namespace spargo::compiler
