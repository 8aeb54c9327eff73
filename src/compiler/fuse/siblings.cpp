#include "compiler/fuse/conditions.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSESIBLINGS
#include "compiler/passes.h.inc"

namespace {

/// Maps the later op's loops to the earlier one's, if both go over all of one tensor once.
AffineMap findSharedPass(const Schedule& earlier, const Schedule& later) {
  for (const Source& first : earlier.sources)
    for (const Source& second : later.sources)
      if (first.tensor == second.tensor && first.map.isPermutation() && second.map.isPermutation())
        return inversePermutation(first.map).compose(second.map);
  return {};
}

/// One op with the inputs, the results and the bodies of both, at the place of the later.
linalg::GenericOp merge(RewriterBase& rewriter, linalg::GenericOp earlier, linalg::GenericOp later,
                        AffineMap laterToEarlier) {
  SmallVector<OpOperand*> operands = earlier.getDpsInputOperands();
  llvm::append_range(operands, later.getDpsInputOperands());
  const std::size_t inputs = operands.size();
  for (linalg::GenericOp op : {earlier, later})
    llvm::append_range(operands, llvm::make_pointer_range(op.getDpsInitsMutable()));

  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (OpOperand* operand : operands) {
    const AffineMap map =
        cast<linalg::GenericOp>(operand->getOwner()).getMatchingIndexingMap(operand);
    values.push_back(operand->get());
    maps.push_back(operand->getOwner() == earlier ? map.compose(laterToEarlier) : map);
  }
  const bool hasTotals = earlier.getNumReductionLoops() + later.getNumReductionLoops() > 0;
  const SmallVector<utils::IteratorType> loops(
      later.getNumLoops(),
      hasTotals ? utils::IteratorType::reduction : utils::IteratorType::parallel);

  const auto buildBody = [&](OpBuilder& builder, Location location, ValueRange arguments) {
    IRMapping copies;
    for (auto [operand, argument] : llvm::zip(operands, arguments))
      copies.map(cast<linalg::GenericOp>(operand->getOwner()).getMatchingBlockArgument(operand),
                 argument);
    SmallVector<Value> yielded;
    for (linalg::GenericOp op : {earlier, later}) {
      for (Operation& step : op.getBody()->without_terminator()) {
        builder.clone(step, copies)->walk([&](linalg::IndexOp index) {
          if (op == earlier)
            index.setDim(laterToEarlier.getDimPosition(index.getDim()));
        });
      }
      for (const Value value : op.getBody()->getTerminator()->getOperands())
        yielded.push_back(copies.lookupOrDefault(value));
    }
    linalg::YieldOp::create(builder, location, yielded);
  };
  rewriter.setInsertionPoint(later);
  const ValueRange destinations = ValueRange(values).drop_front(inputs);
  auto merged = linalg::GenericOp::create(
      rewriter, rewriter.getFusedLoc({earlier.getLoc(), later.getLoc()}), destinations.getTypes(),
      ValueRange(values).take_front(inputs), destinations, maps, loops, buildBody);
  const unsigned earlierResults = earlier.getNumResults();
  rewriter.replaceOp(earlier, merged.getResults().take_front(earlierResults));
  rewriter.replaceOp(later, merged.getResults().drop_front(earlierResults));
  return merged;
}

void fuseInBlock(RewriterBase& rewriter, Block& block) {
  SmallVector<Schedule, 0> candidates;
  for (Operation& op : llvm::make_early_inc_range(block)) {
    std::optional<Schedule> later = kernelSchedule(&op);
    if (!later || later->reduces || sparseSources(*later) != 0)
      continue;
    for (const Schedule& earlier : llvm::reverse(candidates)) {
      const AffineMap shared = findSharedPass(earlier, *later);
      if (!shared || llvm::is_contained(earlier.op->getUsers(), &op) ||
          !fitsOneKernel(earlier, *later) || !otherUsersComeAfter(earlier.op, &op))
        continue;
      later = kernelSchedule(merge(rewriter, earlier.op, later->op, shared));
      candidates.erase(&earlier);
      break;
    }
    if (later)
      candidates.push_back(std::move(*later));
  }
}

struct FuseSiblings : impl::FuseSiblingsBase<FuseSiblings> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Block* block) { fuseInBlock(rewriter, *block); });
  }
};

}  // namespace
}  // namespace spargo::compiler
