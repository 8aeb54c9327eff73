#include "runtime/cuda/initcheck.h"

#include <nvtx3/nvToolsExtMemCudaRt.h>

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {

void markDefined(Context& context, DevicePtr memory, std::size_t bytes) {
  static auto* const domain = nvtxDomainCreateA("spargo");
  const nvtxMemVirtualRangeDesc_t range{.size = bytes, .ptr = address<void>(memory)};
  const nvtxMemMarkInitializedBatch_t ranges{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                             .structSize = sizeof ranges,
                                             .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                             .regionDescCount = 1,
                                             .regionDescElementSize = sizeof range,
                                             .regionDescElements = &range};
  nvtxMemCudaMarkInitialized(domain, streamOf(context), /*isPerThreadStream=*/0, &ranges);
}

}  // namespace spargo::cuda
