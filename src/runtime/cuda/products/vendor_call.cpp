#include "runtime/cuda/products/vendor_call.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/vendor.h"

namespace spargo::cuda {

VendorScalars::VendorScalars(ElementType input, const ProductSpec& spec)
    : computeType(vendorType(sumType(input)).value()) {
  visitKernelType(input, [&]<typename T>() {
    const TypedSpec<SumOf<T>> typed(spec);
    std::memcpy(alpha, &typed.alpha, sizeof(typed.alpha));
    std::memcpy(beta, &typed.beta, sizeof(typed.beta));
  });
}

std::string vendorObstacle(const CsrOperand& matrix, ElementType input,
                           std::initializer_list<DevicePtr> arrays, const ProductSpec& spec) {
  if (spec.hasZeroTerm())
    return "cuSPARSE skips a term that is multiplied by zero, even if it holds an Inf or NaN";
  if (spec.hasScales())
    return "cuSPARSE cannot scale a factor";
  if (isInteger(input) && input != ElementType::I8)
    return concat("cuSPARSE lacks ", input);
  if (matrix.entries == 0)
    return "cuSPARSE takes no matrix without entries";
  // Both faults are in the cuSPARSE of CUDA 13.0.
  constexpr std::int64_t kSafeEntries = (std::int64_t{1} << 31) - (1 << 26);
  if (!matrix.wideIndices && matrix.entries > kSafeEntries)
    return "cuSPARSE overflows with nearly 2^31 entries";
  const auto isAligned = [](DevicePtr array) { return array.isAligned(16); };
  if (!std::ranges::all_of(arrays, isAligned) ||
      !std::ranges::all_of(std::array{matrix.positions, matrix.coordinates, matrix.values},
                           isAligned))
    return "cuSPARSE needs arrays aligned to 16 bytes";
  return "";
}

bool tryVendor(Context& context, std::string_view product, std::string obstacle,
               FunctionRef<void()> run) {
  if (obstacle.empty()) {
    try {
      run();
      ++context.stats().launches;
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Unsupported)
        throw;
      obstacle = error.what();
    }
  }
  context.remark(concat(product, " fell back to Spargo's own kernel: ", obstacle));
  return false;
}

bool preferVendor(Context& context, const ProductSpec& spec, FunctionRef<void()> run) {
  // cuSPARSE may apply alpha to each term, which may then vanish or overflow.
  if (context.options().kernels != KernelChoice::Auto || !spec.alpha.isOne() ||
      isCapturing(context) || !cusparseLibrary().isLoaded())
    return false;
  try {
    run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported && error.kind() != ErrorKind::OutOfMemory)
      throw;
    return false;
  }
  ++context.stats().launches;
  return true;
}

DeviceMemory allocateWorkspace(Context& context, std::size_t bytes) {
  return context.allocate(std::max<std::size_t>(bytes, 16));
}

}  // namespace spargo::cuda
