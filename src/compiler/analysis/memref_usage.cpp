#include "compiler/analysis/memref_usage.h"

#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool onlyLooks(Operation* op) {
  auto call = dyn_cast<func::CallOp>(op);
  return isa<memref::DimOp, memref::RankOp>(op) ||
         (call && call.getCallee().contains("printMemref"));
}

void noteAccess(Operation* op, Value alias, MemrefUsage& usage) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto described = dyn_cast<MemoryEffectOpInterface>(op))
    described.getEffectsOnValue(alias, effects);
  for (const MemoryEffects::EffectInstance& effect : effects) {
    usage.written |= isa<MemoryEffects::Write>(effect.getEffect());
    usage.freed |= isa<MemoryEffects::Free>(effect.getEffect());
  }
  // An op that does not say what it does may keep the memref, and the GPU's ops end later.
  usage.written |= effects.empty();
  usage.escapes |= effects.empty() || isa<gpu::GPUDialect>(op->getDialect());
}

}  // namespace

MemrefUsage usageOf(OpResult memref) {
  MemrefUsage usage{.last = memref.getOwner()};
  for (SmallVector<Value> aliases = {memref}; !aliases.empty();) {
    const Value alias = aliases.pop_back_val();
    for (Operation* user : alias.getUsers()) {
      Operation* beside = memref.getParentBlock()->findAncestorOpInBlock(*user);
      usage.escapes |= !beside;
      if (beside && usage.last->isBeforeInBlock(beside))
        usage.last = beside;
      if (auto view = dyn_cast<ViewLikeOpInterface>(user);
          view && view.getViewSource() == alias && user->getNumResults() == 1)
        aliases.push_back(user->getResult(0));
      else if (!onlyLooks(user))
        noteAccess(user, alias, usage);
    }
  }
  return usage;
}

}  // namespace spargo::compiler
