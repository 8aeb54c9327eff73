#include "compiler/generate/running.h"

#include "compiler/builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

RunningValues::RunningValues(const Operands& operands)
    : operands_(operands), emitter_(operands.emitter), schedule_(operands.schedule) {
  for (const OpResult result : schedule_.op->getResults()) {
    if (!schedule_.accumulates(result.getResultNumber()))
      continue;
    results_.push_back(result.getResultNumber());
    types_.push_back(getElementTypeOrSelf(result));
  }
  types_.resize(operands.layout.recipe.accumulators, emitter_.getI1Type());
}

Values RunningValues::pack(ArrayRef<Element> elements) const {
  Values running;
  for (auto [element, type] : llvm::zip(elements, types_))
    running.push_back(element.value ? element.value
                                    : createZero(emitter_, emitter_.getLoc(), type));
  for (auto [result, element] : llvm::zip(results_, elements))
    if (schedule_.startsAbsent(result))
      running.push_back(element.presence.buildFlag(emitter_, emitter_.getLoc()));
  return running;
}

Elements RunningValues::unpack(const Values& running) const {
  Elements elements;
  std::size_t flag = results_.size();
  for (auto [result, value] : llvm::zip(results_, running))
    elements.emplace_back(value, schedule_.startsAbsent(result) ? Presence::where(running[flag++])
                                                                : Presence::always());
  return elements;
}

Values RunningValues::identities() const {
  return pack(llvm::map_to_vector<4>(
      results_, [&](unsigned result) { return schedule_.combiners[result]->identity(emitter_); }));
}

Values RunningValues::combine(const Values& left, const Values& right) const {
  Elements combined;
  for (auto [result, first, second] : llvm::zip(results_, unpack(left), unpack(right)))
    combined.push_back(schedule_.combiners[result]->apply(emitter_, first, second));
  return pack(combined);
}

Value RunningValues::addressOfPartial(Int index, unsigned number) const {
  const Int place = index * operands_.layout.recipe.accumulators + number;
  return emitter_.offsetBy(operands_.pointer(kSpargoPartialsWord), place * kSpargoPartialBytes);
}

Values RunningValues::loadPartials(Int index, Emitter::Load kind) const {
  Values loaded;
  for (auto [number, type] : llvm::enumerate(types_))
    loaded.push_back(
        emitter_.load(type, addressOfPartial(index, number), emitter_.constant(0), kind));
  return loaded;
}

void RunningValues::storePartials(Int index, const Values& running) const {
  for (auto [number, value] : llvm::enumerate(running))
    emitter_.store(value, addressOfPartial(index, number), emitter_.constant(0));
}

}  // namespace spargo::compiler
