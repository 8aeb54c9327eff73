// What the calls of cuSPARSE's SpMV, SpMM and SDDMM have in common.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include "runtime/cuda/cusparse_library.h"
#include "runtime/kernels/products.h"
#include "support/function_ref.h"

namespace spargo::cuda {

inline constexpr KernelName kVendorKernel = "cusparse";

/// Alpha and beta in the type in which cuSPARSE computes.
struct VendorScalars {
  VendorScalars(ElementType input, const ProductSpec& spec);

  cudaDataType computeType;
  alignas(16) std::byte alpha[16];
  alignas(16) std::byte beta[16];
};

/// Tells apart a pattern's plans for two dense operands, by the first's type and width and by the
/// order of each.
inline std::int64_t variantOf(const DenseOperand& first, const DenseOperand& second) {
  return first.columns << 8 | static_cast<int>(first.type) << 2 | int{first.columnMajor} << 1 |
         int{second.columnMajor};
}

/// Why cuSPARSE can not run the product on this matrix and these other arrays; empty if it can.
std::string vendorObstacle(const CsrOperand& matrix, ElementType input,
                           std::initializer_list<DevicePtr> arrays, const ProductSpec& spec);

/// Runs the product on cuSPARSE. If there is an obstacle, or cuSPARSE declines the case, tells the
/// user so and returns false.
bool tryVendor(Context& context, std::string_view product, std::string obstacle,
               FunctionRef<void()> run);

/// The same for a case in which cuSPARSE may be the faster. It runs only under KernelChoice::Auto,
/// and nothing is said if it cannot.
bool preferVendor(Context& context, const ProductSpec& spec, FunctionRef<void()> run);

/// Never null, as cuSPARSE may refuse that even where it asks for no bytes.
DeviceMemory allocateWorkspace(Context& context, std::size_t bytes);

}  // namespace spargo::cuda
