#include "compiler/explain.h"

#include "compiler/dialect/dialect.h"
#include "compiler/outline/host_kernel.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// An op that was made of several has their locations, and a row for each.
std::vector<OpPlacement> declaredRowsOf(PlacedOp op) {
  const SmallVector<StringRef> kinds = op.getKinds();
  const auto fused = dyn_cast<FusedLoc>(op.getLoc());
  const bool hasEach = fused && fused.getLocations().size() == kinds.size();
  std::vector<OpPlacement> rows;
  for (const auto [number, kind] : llvm::enumerate(kinds))
    rows.push_back({describe(hasEach ? fused.getLocations()[number] : op.getLoc()), kind.str(),
                    op.runsOnHost(), op.getPlaceReason().str()});
  return rows;
}

std::vector<OpPlacement> rowsOf(Operation* op) {
  if (auto placed = dyn_cast<PlacedOp>(op))
    return declaredRowsOf(placed);
  if (isa<linalg::LinalgOp>(op))
    return {
        {describe(op->getLoc()), "generated", true, "it works on memrefs, which are host memory"}};
  const StringRef handWritten =
      llvm::TypeSwitch<Operation*, StringRef>(op)
          .Case([](gpu::SpMVOp) { return "spmv"; })
          .Case([](gpu::SpMMOp spmm) {
            return spmm.getSpmatA().getDefiningOp<gpu::Create2To4SpMatOp>() ? "spmm24" : "spmm";
          })
          .Case([](gpu::SDDMMOp) { return "sddmm"; })
          .Case([](gpu::SpGEMMCopyOp) { return "spgemm"; })
          .Case<gpu::LaunchOp, gpu::LaunchFuncOp>([](auto) { return "generated"; })
          .Default([](Operation*) { return ""; });
  if (handWritten.empty())
    return {};
  return {{describe(op->getLoc()), handWritten.str(), false, "written in the gpu dialect"}};
}

}  // namespace

std::vector<OpPlacement> placements(ModuleOp module) {
  std::vector<OpPlacement> rows;
  module.walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (op->hasAttr(kHostKernelAttr) || isa<gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    const std::vector<OpPlacement> own = rowsOf(op);
    for (const OpPlacement& row : own)
      if (!llvm::is_contained(rows, row))
        rows.push_back(row);
    return own.empty() ? WalkResult::advance() : WalkResult::skip();
  });
  return rows;
}

}  // namespace spargo::compiler
