include "mlir/Pass/PassBase.td"

def Normalise : Pass<"spargo-normalise", "::mlir::ModuleOp"> {
  let summary = "Brings the many spellings of a computation to one";
  let description = [{
    Named linalg ops other than `linalg.fill` become `linalg.generic`.
  }];
}
