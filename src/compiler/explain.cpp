#include "compiler/explain.h"

#include "compiler/dialect/dialect.h"
#include "compiler/outline/host_kernel.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

std::optional<OpPlacement> placementOf(Operation* op) {
  if (auto placed = dyn_cast<PlacedOp>(op))
    return OpPlacement{
        {}, placed.getKindName().str(), placed.runsOnHost(), placed.getPlaceReason().str()};
  if (isa<linalg::LinalgOp>(op))
    return OpPlacement{{}, "generated", true, "it works on memrefs, which are host memory"};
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
  if (!handWritten.empty())
    return OpPlacement{{}, handWritten.str(), false, "written in the gpu dialect"};
  return std::nullopt;
}

/// One for each of the two products that it was made of.
void addAttentionRows(Location location, std::vector<OpPlacement>& rows) {
  const char* reason = "one kernel does the SDDMM, the normalisation and the SpMM";
  auto fused = dyn_cast<FusedLoc>(location);
  rows.push_back({describe(location), "sddmm", false, reason});
  rows.push_back({describe(fused ? fused.getLocations().back() : location), "spmm", false, reason});
}

}  // namespace

std::vector<OpPlacement> placements(ModuleOp module) {
  std::vector<OpPlacement> rows;
  module.walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (op->hasAttr(kHostKernelAttr) || isa<gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    if (isa<AttentionOp>(op)) {
      addAttentionRows(op->getLoc(), rows);
      return WalkResult::skip();
    }
    std::optional<OpPlacement> row = placementOf(op);
    if (!row)
      return WalkResult::advance();
    row->location = describe(op->getLoc());
    if (!llvm::is_contained(rows, *row))
      rows.push_back(*row);
    return WalkResult::skip();
  });
  return rows;
}

}  // namespace spargo::compiler
