#pragma once

#include <optional>

#include "runtime/cuda/dense/cusparselt/library.h"

namespace spargo::cuda {

/// c = alpha a b + beta c in sizes, layouts and alignments that the library takes. `a` has the
/// sizes of the 2:4 matrix and the address of its compressed form.
struct LtProduct {
  DenseOperand a, b, c;
  float alpha = 1, beta = 0;
};

/// The compressed form of a 2:4 matrix. It serves every plan.
DeviceMemory compressForLt(Context& context, const LtHandle& handle, const DenseOperand& matrix);

/// The library's plan for all products of one shape, layout and type. No launch writes to it,
/// so a captured graph and other calls may share it.
class LtPlan {
public:
  /// Takes the library's default algorithm, or that of this number.
  LtPlan(const LtHandle& handle, const LtProduct& product, std::optional<int> algorithm = {});

  int algorithmCount(const LtHandle& handle);

  /// Lets the library time its algorithms and keep one. Waits for the device, and leaves
  /// arbitrary values in the product's c. Only for a row-major c: see plan_cache.cpp.
  void search(Context& context, const LtHandle& handle, const LtProduct& product);
  void run(Context& context, const LtHandle& handle, const LtProduct& product);

private:
  void sizeWorkspace(const LtHandle& handle);

  LtMatrix a_, b_, c_;
  cusparseLtMatmulDescriptor_t matmul_;
  LtObject<cusparseLtMatmulAlgSelection_t> selection_;
  LtObject<cusparseLtMatmulPlan_t> plan_;
  std::size_t workspaceBytes_ = 0;
};

}  // namespace spargo::cuda
