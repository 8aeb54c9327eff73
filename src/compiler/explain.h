#pragma once

#include <string>
#include <vector>

namespace mlir {
class ModuleOp;
}

namespace spargo::compiler {

/// One row of `spargo explain`.
struct OpPlacement {
  std::string location;
  std::string kind;
  bool onHost = false;
  std::string reason;

  bool operator==(const OpPlacement&) const = default;
};

/// The stage after which every op has its place.
inline constexpr char kPlacingStage[] = "outline";

/// In program order. Copies of an op that inlining has made share a row.
std::vector<OpPlacement> placements(mlir::ModuleOp module);

}  // namespace spargo::compiler
