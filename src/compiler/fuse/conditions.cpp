#include "compiler/fuse/conditions.h"

#include "compiler/analysis/absence.h"
#include "compiler/dialect/dialect.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {

std::optional<Schedule> anyKernelSchedule(Operation* op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  if (!generic)
    return std::nullopt;
  std::variant<Schedule, std::string> found = findSchedule(generic);
  auto* schedule = std::get_if<Schedule>(&found);
  return schedule ? std::optional(std::move(*schedule)) : std::nullopt;
}

std::optional<Schedule> kernelSchedule(Operation* op) {
  std::optional<Schedule> schedule = anyKernelSchedule(op);
  return schedule && schedule->newPattern && !isMerge(*schedule) ? std::nullopt : schedule;
}

bool isMap(const Schedule& schedule) {
  return llvm::none_of(llvm::seq(schedule.op->getNumResults()),
                       [&](unsigned result) { return schedule.accumulates(result); });
}

bool fitsOneKernel(const Schedule& first, const Schedule& second) {
  const auto tensors = [](const Schedule& schedule) {
    return schedule.op->getNumOperands() + schedule.gathered.size();
  };
  // Each merge copies both bodies, so without a limit a long chain would take quadratic time.
  constexpr std::size_t kLongestBody = 256;
  const auto steps = [](const Schedule& schedule) {
    return schedule.op->getRegion(0).front().getOperations().size();
  };
  return steps(first) + steps(second) <= kLongestBody &&
         tensors(first) + tensors(second) < kSpargoMaxKernelTensors &&
         first.scalars.size() + second.scalars.size() <= kMostKernelScalars;
}

OpOperand* findMask(linalg::GenericOp op, OpOperand& operand) {
  const AffineMap map = op.getMatchingIndexingMap(&operand);
  for (OpOperand* mask : op.getDpsInputOperands()) {
    const auto withoutMask = [&](OpOperand& one) {
      if (&one == mask)
        return Assumption::absent();
      return &one == &operand ? Assumption::storedBy(one.getOperandNumber())
                              : Assumption::byType(one);
    };
    if (mask != &operand && isSparse(mask->get().getType()) &&
        haveSameLoops(map, op.getMatchingIndexingMap(mask)) && doesNothing(op, withoutMask))
      return mask;
  }
  return nullptr;
}

bool otherUsersComeAfter(Operation* earlier, Operation* later) {
  return llvm::all_of(earlier->getUsers(), [&](Operation* user) {
    Operation* sibling = later->getBlock()->findAncestorOpInBlock(*user);
    return user == later || (sibling && later->isBeforeInBlock(sibling));
  });
}

}  // namespace spargo::compiler
