#include "runtime/cpu/dense/kernels.h"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/cpu/address.h"
#include "runtime/cpu/dense/blas.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

using Index = std::int64_t;

/// A task copies a panel of a's rows so that its columns are contiguous, and then multiplies it by
/// a range of b's columns.
template <typename T>
void multiplyPanels(const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
                    const ProductSpec& call) {
  constexpr Index kPanelRows = 128 / sizeof(T), kTaskColumns = 256;
  const TypedSpec<T> scaling(call);
  const T *left = address<T>(a.values), *right = address<T>(b.values);
  const Index panels = ceilDiv(c.rows, kPanelRows);
  parallelTasks(panels * ceilDiv(c.columns, kTaskColumns), [&](Index task, int) {
    const Index top = task % panels * kPanelRows, first = task / panels * kTaskColumns;
    const Index rows = std::min(kPanelRows, c.rows - top);
    std::vector<std::array<T, kPanelRows>> panel(a.columns);
    for (Index p = 0; p < a.columns; ++p) {
      for (Index i = 0; i < rows; ++i)
        panel[p][i] = left[(top + i) * a.rowStride() + p * a.columnStride()];
    }
    for (Index j = first; j < std::min(c.columns, first + kTaskColumns); ++j) {
      std::array<T, kPanelRows> sums{};
      for (Index p = 0; p < a.columns; ++p) {
        const T factor = right[p * b.rowStride() + j * b.columnStride()];
        for (Index i = 0; i < kPanelRows; ++i)
          sums[i] += panel[p][i] * factor;
      }
      for (Index i = 0; i < rows; ++i)
        scaling.store(address<T>(c.values)[j * c.rows + top + i], sums[i]);
    }
  });
}

class CpuDenseKernels : public DenseKernels {
public:
  void gemm(Context& context, const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
            const ProductSpec& call) override {
    ++context.stats().launches;
    visitWrappingSumType(c.type, [&]<typename T>() { multiplyPanels<T>(a, b, c, call); });
  }

  std::string blasObstacle(ElementType input, Index largestSize) override {
    return cpu::blasObstacle(input, largestSize);
  }

  void blasGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                const DenseOperand& c, const ProductSpec& call) override {
    ++context.stats().launches;
    cpu::blasGemm(a, b, c, call);
  }

  std::string compressionObstacle(ElementType, ElementType, Index) override { return kNeedsGpu; }

  std::unique_ptr<CompressedMatrix> compress(Context&, const DenseOperand&) override {
    fail(ErrorKind::Internal, kNeedsGpu);
  }

private:
  static constexpr const char* kNeedsGpu = "cuSPARSELt needs a GPU";
};

}  // namespace

DenseKernels& denseKernels() {
  static CpuDenseKernels kernels;
  return kernels;
}

}  // namespace spargo::cpu
