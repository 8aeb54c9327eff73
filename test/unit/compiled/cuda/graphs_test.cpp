// The device takes loops over, and they give what single launches give.
#include "bench/generators/generators.h"
#include "frontend/program.h"
#include "runtime/abi/function.h"
#include "runtime/cuda/cuda_queue.h"
#include "runtime/ops/dense/fill.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using enum ElementType;

class Graphs : public DeviceTest {
protected:
  /// Runs the program twice on the GPU, and compares its first result with the CPU's.
  void expectGraphsThatAgree(const std::string& path, const std::vector<Tensor>& arguments) {
    frontend::CompileOptions options;
    options.forGpu = options.forHost = true;
    const frontend::Program program(frontend::readSource(path), options);
    const abi::Function function(program.function());
    Context cpu(openDevice("cpu"));
    const auto expected = valuesOf<double>(function(cpu, arguments).front());
    for (int run = 0; run < 2; ++run) {
      const std::int64_t before = cuda::recorderOf(context().queue()).deviceLoops;
      EXPECT_THAT(valuesOf<double>(function(context(), arguments).front()),
                  ::testing::Pointwise(::testing::DoubleNear(1e-9), expected));
      EXPECT_EQ(cuda::recorderOf(context().queue()).deviceLoops, before + 1);
    }
  }

  /// A tridiagonal matrix.
  static Tensor tridiagonal(std::int64_t nodes, double diagonal, double neighbour) {
    const PatternRef pattern = bench::fromRows(nodes, [&](std::int64_t row, auto& columns) {
      for (auto column = std::max<std::int64_t>(row - 1, 0); column < std::min(nodes, row + 2);
           ++column)
        columns.push_back(static_cast<std::int32_t>(column));
    });
    std::vector<double> values(pattern->entries(), neighbour);
    for (std::size_t entry = 0; entry < values.size(); entry += 3)
      values[entry] = diagonal;
    return {F64, pattern, Buffer::fromVector(std::move(values))};
  }

  template <typename T>
  static Tensor number(T value) {
    return denseTensor<T>({}, {value});
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, Graphs, ::testing::Values("cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(Graphs, TakeALoopThatTestsATotal) {
  // Stopped far from the solution, so that a step too few or too many would show.
  expectGraphsThatAgree(
      "examples/conjugate_gradients.mlir",
      {tridiagonal(3001, 2.005, -1), randomTensor(F64, {3001}, {}, 1), number(0.0), number(100)});
}

TEST_P(Graphs, TakeALoopThatNeverWaits) {
  expectGraphsThatAgree("examples/pagerank.mlir",
                        {tridiagonal(301, 1, 1), number(0.999), number(std::int64_t{601})});
}

}  // namespace
}  // namespace spargo::testing
