#include "compiler/checks/size_checks.h"

#include "compiler/checks/index_check.h"
#include "compiler/dialect/dialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

struct Extent {
  Value size;
  std::string name;
};

std::string nameOf(linalg::LinalgOp op, OpOperand& operand, int64_t dimension) {
  const bool isInput = op.isDpsInput(&operand);
  const int64_t number = operand.getOperandNumber() - (isInput ? 0 : op.getNumDpsInputs()) + 1;
  return llvm::formatv("dimension {0} of {1} {2}", dimension, isInput ? "input" : "output", number);
}

Extent extentOf(OpBuilder& builder, linalg::LinalgOp op, OpOperand& operand, int64_t dimension) {
  return {builder.createOrFold<tensor::DimOp>(op.getLoc(), operand.get(), dimension),
          nameOf(op, operand, dimension)};
}

/// Empty if all static sizes agree.
std::string describeStaticMismatch(linalg::LinalgOp op) {
  DenseMap<AffineExpr, std::pair<int64_t, std::string>> loops;
  for (OpOperand& operand : op->getOpOperands()) {
    for (const auto [dimension, size] : llvm::enumerate(op.getShape(&operand))) {
      const AffineExpr index = op.getMatchingIndexingMap(&operand).getResult(dimension);
      if (!isa<AffineDimExpr>(index) || ShapedType::isDynamic(size))
        continue;
      const std::string name = nameOf(op, operand, static_cast<int64_t>(dimension));
      const auto& [firstSize, firstName] = loops.try_emplace(index, size, name).first->second;
      if (firstSize != size)
        return llvm::formatv("{0} is {1}, but {2} is {3}", firstName, firstSize, name, size);
    }
  }
  return {};
}

}  // namespace

void buildSizeChecks(OpBuilder& builder, linalg::LinalgOp op) {
  SmallVector<Extent> loops(op.getNumLoops());
  SmallVector<std::pair<AffineExpr, Value>> compound;
  for (OpOperand& operand : op->getOpOperands()) {
    for (const auto [dimension, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      const Extent extent = extentOf(builder, op, operand, static_cast<int64_t>(dimension));
      const auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        compound.emplace_back(index, extent.size);
      else if (Extent& first = loops[loop.getPosition()]; !first.size)
        first = extent;
      else
        CheckSizeOp::create(builder, op.getLoc(), first.size, first.name, extent.size, extent.name);
    }
  }
  for (const auto& [index, size] : compound)
    buildIndexCheck(builder, op.getLoc(), index, size,
                    llvm::map_to_vector(loops, [](const Extent& loop) { return loop.size; }));
}

void nameBothOperands(ModuleOp module, Diagnostic& error) {
  if (!StringRef(error.str()).contains("has shape's dimension"))
    return;
  module.walk([&](linalg::LinalgOp op) {
    if (op.getLoc() != error.getLocation())
      return WalkResult::advance();
    if (const std::string mismatch = describeStaticMismatch(op); !mismatch.empty())
      error.attachNote() << mismatch;
    return WalkResult::interrupt();
  });
}

}  // namespace spargo::compiler
