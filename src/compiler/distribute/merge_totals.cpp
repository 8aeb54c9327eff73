#include "compiler/dialect/dialect.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_MERGETOTALS
#include "compiler/passes.h.inc"

namespace {

/// The next all-reduce in the block, if all that needs `first` before it can wait until after it.
/// Those ops go to `waiting`.
AllReduceOp findPartner(AllReduceOp first, SmallVector<Operation*>& waiting) {
  DenseSet<Operation*> dependent = {first};
  for (Operation* op = first->getNextNode(); op != nullptr; op = op->getNextNode()) {
    const bool depends =
        op->walk([&](Operation* inner) {
            return llvm::any_of(
                       inner->getOperands(),
                       [&](Value operand) { return dependent.contains(operand.getDefiningOp()); })
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          }).wasInterrupted();
    if (auto second = dyn_cast<AllReduceOp>(op))
      return depends ? AllReduceOp() : second;
    if (!depends)
      continue;
    if (isCollective(op) || isa<RegionBranchOpInterface>(op) || !isMemoryEffectFree(op))
      return {};
    dependent.insert(op);
    waiting.push_back(op);
  }
  return {};
}

/// Null if it has no partner.
AllReduceOp mergeWithNext(AllReduceOp first) {
  SmallVector<Operation*> waiting;
  AllReduceOp second = findPartner(first, waiting);
  if (!second)
    return {};
  OpBuilder builder(second);
  const auto joined = [&](ArrayRef<int32_t> one, ArrayRef<int32_t> other) {
    return builder.getDenseI32ArrayAttr(llvm::to_vector(llvm::concat<const int32_t>(one, other)));
  };
  SmallVector<Value> partials(first.getPartials());
  llvm::append_range(partials, second.getPartials());
  auto both = AllReduceOp::create(builder, second.getLoc(), ValueRange(partials).getTypes(),
                                  partials, joined(first.getFolds(), second.getFolds()),
                                  joined(first.getAreUnsigned(), second.getAreUnsigned()));
  for (Operation* op : waiting)
    op->moveBefore(second);
  first->replaceAllUsesWith(both.getResults().take_front(first.getNumResults()));
  second->replaceAllUsesWith(both.getResults().take_back(second.getNumResults()));
  first.erase();
  second.erase();
  return both;
}

struct MergeTotals : impl::MergeTotalsBase<MergeTotals> {
  void runOnOperation() override {
    getOperation().walk([](Block* block) {
      for (Operation* op = block->empty() ? nullptr : &block->front(); op != nullptr;) {
        const AllReduceOp merged =
            isa<AllReduceOp>(op) ? mergeWithNext(cast<AllReduceOp>(op)) : AllReduceOp();
        op = merged ? static_cast<Operation*>(merged) : op->getNextNode();
      }
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
