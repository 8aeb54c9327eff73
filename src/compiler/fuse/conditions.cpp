#include "compiler/fuse/conditions.h"

#include <algorithm>

#include "compiler/dialect/dialect.h"
#include "compiler/generate/body.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {

std::optional<Schedule> kernelSchedule(Operation* op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  if (!generic)
    return std::nullopt;
  std::variant<Schedule, std::string> found = findSchedule(generic);
  auto* schedule = std::get_if<Schedule>(&found);
  return schedule ? std::optional(std::move(*schedule)) : std::nullopt;
}

bool isMap(const Schedule& schedule) {
  return llvm::none_of(llvm::seq(schedule.op->getNumResults()),
                       [&](unsigned result) { return schedule.accumulates(result); });
}

bool fitsOneKernel(const Schedule& first, const Schedule& second) {
  const auto tensors = [](const Schedule& schedule) {
    return schedule.op->getNumOperands() + schedule.gathered.size();
  };
  return tensors(first) + tensors(second) < kSpargoMaxKernelTensors &&
         first.scalars.size() + second.scalars.size() <= kMostKernelScalars;
}

OpOperand* findMask(linalg::GenericOp op, OpOperand& operand) {
  const AffineMap map = op.getMatchingIndexingMap(&operand);
  if (!map.isProjectedPermutation())
    return nullptr;
  constexpr std::size_t kMostOptional = 6;
  SmallVector<OpOperand*> optional = {&operand};
  for (OpOperand* input : op.getDpsInputOperands())
    if (input != &operand && isSparse(input->get().getType()))
      optional.push_back(input);
  if (optional.size() > kMostOptional)
    return nullptr;
  const auto isMask = [&](OpOperand* mask) {
    const auto vanishes = [&](unsigned absentSet) {
      return vanishesWithout(op, [&](OpOperand& one) {
        const auto* found = llvm::find(optional, &one);
        return &one == mask ||
               (found != optional.end() && (absentSet >> (found - optional.begin()) & 1) != 0);
      });
    };
    const AffineMap own = op.getMatchingIndexingMap(mask);
    return std::ranges::is_permutation(own.getResults(), map.getResults()) &&
           llvm::all_of(llvm::seq(1U << optional.size()), vanishes);
  };
  auto* found = std::find_if(optional.begin() + 1, optional.end(), isMask);
  return found == optional.end() ? nullptr : *found;
}

bool otherUsersComeAfter(Operation* earlier, Operation* later) {
  return llvm::all_of(earlier->getUsers(), [&](Operation* user) {
    Operation* sibling = later->getBlock()->findAncestorOpInBlock(*user);
    return user == later || (sibling && later->isBeforeInBlock(sibling));
  });
}

}  // namespace spargo::compiler
