#include "compiler/passes.h"
#include "mlir/Analysis/Liveness.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_OWN
#include "compiler/passes.h.inc"

namespace {

bool consumes(OpOperand& use) {
  Operation* op = use.getOwner();
  if (auto consuming = dyn_cast<ConsumingOp>(op))
    return consuming.consumes(use);
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<func::CallOp, scf::ForOp, scf::WhileOp, tensor::CastOp, tensor::InsertOp>(op);
}

/// Whether exactly one of the op's regions runs, once.
bool runsOneRegion(Operation* op) { return isa<scf::IfOp, scf::IndexSwitchOp>(op); }

/// Gives each way out of a branch a block of its own, where what dies on that way is released.
void separatePaths(func::FuncOp function) {
  OpBuilder builder(function.getContext());
  function.walk([&](scf::IfOp op) {
    if (op.getElseRegion().empty())
      scf::IfOp::ensureTerminator(op.getElseRegion(), builder, op.getLoc());
  });
  SmallVector<BranchOpInterface> forks;
  function.walk([&](BranchOpInterface op) {
    if (op->getNumSuccessors() > 1)
      forks.push_back(op);
  });
  for (BranchOpInterface fork : forks) {
    for (const unsigned way : llvm::seq(fork->getNumSuccessors())) {
      SuccessorOperands passed = fork.getSuccessorOperands(way);
      Block* target = fork->getSuccessor(way);
      Block* edge = builder.createBlock(fork->getParentRegion(), fork->getParentRegion()->end());
      cf::BranchOp::create(builder, fork.getLoc(), target, passed.getForwardedOperands());
      passed.getMutableForwardedOperands().clear();
      fork->setSuccessor(edge, way);
    }
  }
}

/// Finds where one value's reference goes on every path.
class Reference {
public:
  Reference(Value value, const Liveness& liveness) : value_(value), liveness_(liveness) {}

  void settle() {
    for (SmallVector<Block*> pending = {value_.getParentBlock()}; !pending.empty();)
      if (Block* block = pending.pop_back_val(); visited_.insert(block).second)
        passThrough(*block, pending);

    OpBuilder builder(value_.getContext());
    for (OpOperand* use : llvm::to_vector(llvm::make_pointer_range(value_.getUses()))) {
      if (!consumes(*use) || moves_.contains(use))
        continue;
      builder.setInsertionPoint(use->getOwner());
      use->set(RetainOp::create(builder, use->getOwner()->getLoc(), value_));
    }
    for (const auto& [block, after] : releases_) {
      after ? builder.setInsertionPointAfter(after) : builder.setInsertionPointToStart(block);
      ReleaseOp::create(builder, value_.getLoc(), value_);
    }
  }

private:
  /// The block holds the reference from its start, or from the value's definition.
  void passThrough(Block& block, SmallVector<Block*>& next) {
    if (block.getNumSuccessors() > 0 && liveness_.getLiveOut(&block).contains(value_)) {
      llvm::append_range(next, block.getSuccessors());
      return;
    }
    const auto [last, uses] = lastUses(block);
    if (!last) {
      Operation* definition = value_.getDefiningOp();
      releases_.emplace_back(&block, value_.getParentBlock() == &block ? definition : nullptr);
    } else if (runsOneRegion(last)) {
      for (Region& region : last->getRegions())
        next.push_back(&region.front());
    } else if (llvm::all_of(uses, [&](OpOperand* use) {
                 return use->getOwner() == last && consumes(*use);
               })) {
      moves_.insert(uses.front());
    } else {
      releases_.emplace_back(&block, last);
    }
  }

  /// The block's last op that uses the value, itself or within its regions, and those uses.
  std::pair<Operation*, SmallVector<OpOperand*>> lastUses(Block& block) const {
    Operation* last = nullptr;
    SmallVector<OpOperand*> uses;
    for (OpOperand& use : value_.getUses()) {
      Operation* user = block.findAncestorOpInBlock(*use.getOwner());
      if (user && (!last || last->isBeforeInBlock(user))) {
        last = user;
        uses.clear();
      }
      if (user && user == last)
        uses.push_back(&use);
    }
    return {last, uses};
  }

  Value value_;
  const Liveness& liveness_;
  DenseSet<Block*> visited_;
  DenseSet<OpOperand*> moves_;
  SmallVector<std::pair<Block*, Operation*>> releases_;  ///< After an op, or else at the start.
};

struct Own : impl::OwnBase<Own> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      separatePaths(function);
      SmallVector<Value> tensors;
      const auto collect = [&](ValueRange values) {
        llvm::copy_if(values, std::back_inserter(tensors),
                      [](Value value) { return isTensor(value.getType()); });
      };
      function.walk([&](Block* block) { collect(block->getArguments()); });
      function.walk([&](Operation* op) { collect(op->getResults()); });

      const Liveness liveness(function);
      for (const Value tensor : tensors)
        Reference(tensor, liveness).settle();
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
