// Whole programs, with each of their steps failing in turn. Errors unwind through compiled frames.
#include "frontend/program.h"
#include "runtime/abi/function.h"
#include "runtime/files/files.h"
#include "runtime/ops/dense/fill.h"
#include "testing/device_test.h"
#include "testing/fault_sweep.h"

namespace spargo::testing {
namespace {

using enum ElementType;

SPARGO_DEVICE_SUITE(ProgramFaults);

Tensor grid(ElementType type) { return readTensor("examples/grid.mtx", {type}); }

template <typename T>
Tensor number(T value) {
  return denseTensor<T>({}, {value});
}

void sweepProgram(Context& context, const std::string& path, const Tensors& arguments) {
  frontend::CompileOptions options;
  options.forGpu = context.device().kind() == DeviceKind::Cuda;
  options.forHost = !options.forGpu;
  const frontend::Program program(frontend::readSource(path), options);
  sweepFaults(
      context.device(), {.deterministic = true}, arguments,
      [&](Context& on, const Tensors& in) { return abi::Function(program.function())(on, in); });
}

TEST_P(ProgramFaults, InALoopThatKeepsScalarsOnTheDevice) {
  sweepProgram(context(), "examples/conjugate_gradients.mlir",
               {grid(F64), onesTensor(F64, {25}), number(1e-8), number(2)});
}

TEST_P(ProgramFaults, InKernelsOverSparseOperands) {
  const Tensor weights = randomTensor(F32, {4, 4}, {}, 1);
  sweepProgram(context(), "examples/gcn.mlir",
               {grid(F32), randomTensor(F32, {25, 4}, {}, 2), weights, weights});
}

TEST_P(ProgramFaults, InAHostKernelThatBuildsAPattern) {
  sweepProgram(context(), "examples/triangles.mlir", {grid(F64)});
}

TEST_P(ProgramFaults, InWritesOnTheHost) {
  sweepProgram(context(), "examples/bfs.mlir", {grid(F64), number(std::int64_t{12})});
}

}  // namespace
}  // namespace spargo::testing
