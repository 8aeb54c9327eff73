#include <algorithm>

#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/finishing.h"
#include "runtime/cuda/products/spmm/spmm_kernels.h"
#include "runtime/cuda/products/spmm/vendor_spmm.h"

namespace spargo::cuda {
namespace {

KernelName multiply(Context& context, const SpmmOperands& operands, GatherPlan& plan,
                    const ProductSpec& spec) {
  if (operands.vectorized && plan.groups() != nullptr) {
    multiplyGroups(context, operands, *plan.groups(), spec);
    return "groups";
  }
  // Each further range of columns reads and writes c again.
  constexpr int kPassCost = 6;
  const std::int64_t size = sizeOf(operands.b.type);
  const std::int64_t slabColumns = std::min(kSlabBytes / size, operands.b.columns);
  const std::span<const Pieces> ranges =
      plan.pieces(context, operands.a, pieceLengthFor(operands.a, cardOf(context)),
                  slabColumns * size, kPassCost * sizeOf(operands.c.type) / size);
  if (ranges.size() == 1) {
    multiplyPieces(context, operands, ranges.front(), plan, spec);
    return operands.vectorized ? "pieces" : "strided pieces";
  }
  for (const Pieces& range : ranges) {
    ProductSpec pass =
        &range == &ranges.back() ? spec : ProductSpec{.scaleA = spec.scaleA, .scaleB = spec.scaleB};
    pass.alpha = spec.alpha;
    pass.beta = &range == &ranges.front() ? spec.beta : 1;
    pass.readsOutput = &range != &ranges.front() || spec.readsOutput;
    multiplyPieces(context, operands, range, plan, pass);
  }
  return "ranges";
}

DevicePtr columnOf(const DenseOperand& matrix, std::int64_t column) {
  return matrix.values.offsetBy(column * matrix.columnStride() * sizeOf(matrix.type));
}

/// The operands as tuned kernels like them. An output by rows takes their stores as it is.
struct Copies {
  Copies(Context& context, const SpmmOperands& operands, const ProductSpec& spec)
      : b(context, operands.b, Vectorized::Contents::ZeroPadded) {
    using enum Vectorized::Contents;
    if (operands.c.columnStride != 1)
      c.emplace(context, operands.c, spec.readsOutput ? ZeroPadded : Undefined);
  }

  Vectorized b;
  std::optional<Vectorized> c;
};

}  // namespace

KernelName CudaProducts::spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                              const DenseOperand& c, const ProductSpec& spec) {
  if (c.columns == 1)
    return spmv(context, a, b.values, c.values, spec);
  if (context.options().kernels == KernelChoice::Vendor &&
      VendorSpmm::tryRun(context, a, b, c, spec)) {
    finishAfterwards(context, c, spec);
    return kVendorKernel;
  }

  const auto plan = GatherPlan::use(context, a, a.type, spec);
  if (b.columnMajor && c.columnMajor && plan->features() != nullptr) {
    const ColumnMajorWay way = chooseColumnMajorWay(*plan->features(), c.columns);
    if (way == ColumnMajorWay::SpmvByColumn && !spec.hasEpilogue()) {
      KernelName kernel;
      for (std::int64_t column = 0; column < c.columns; ++column)
        kernel = spmv(context, a, columnOf(b, column), columnOf(c, column), spec);
      return kernel;
    }
    if (way == ColumnMajorWay::ThreadPerRow) {
      multiplyColumns(context, a, b, c, spec);
      return "columns";
    }
  }
  SpmmOperands operands{a, DenseView(b), DenseView(c), false};
  const bool tuned = hasTunedKernels(a, a.type) && c.columns <= kWidestVectorized;
  std::optional<Copies> copies;
  if (tuned && denseCopyPays(a, c.columns, b.columnMajor || c.columnMajor))
    ifMemoryAllows([&] { copies.emplace(context, operands, spec); });
  if (copies)
    operands.b = copies->b.view();
  if (copies && copies->c)
    operands.c = copies->c->view();
  operands.vectorized = tuned && operands.b.isVectorized();

  const KernelName kernel = multiply(context, operands, *plan, spec);
  if (copies && copies->c)
    copies->c->copyBack(context);
  return kernel;
}

}  // namespace spargo::cuda
