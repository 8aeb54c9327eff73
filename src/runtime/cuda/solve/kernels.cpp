#include "runtime/cuda/solve/kernels.h"

#include "runtime/cuda/solve/parts.h"

namespace spargo::cuda {
namespace {

class CudaSolve : public SolveKernels {
public:
  std::optional<std::int64_t> findZeroPivot(Context& context, const CsrOperand& matrix) override {
    return firstZeroPivot(context, matrix);
  }

  void solve(Context& context, const SolveOperands& operands) override {
    if (context.options().kernels != KernelChoice::Vendor || !trySolveOnVendor(context, operands))
      solveByLevels(context, operands);
  }

  void factorise(Context& context, const FactorOperands& operands) override {
    factoriseByLevels(context, operands);
  }

  void colour(Context& context, const CsrOperand& graph, DevicePtr labels) override {
    colourInOrder(context, graph, labels);
  }

  void aggregate(Context& context, const CsrOperand& graph, DevicePtr labels) override {
    aggregateAroundRoots(context, graph, labels);
  }
};

}  // namespace

SolveKernels& solveKernels() {
  static CudaSolve kernels;
  return kernels;
}

}  // namespace spargo::cuda
