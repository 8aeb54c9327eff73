#include <memory>

#include "bench/vendor.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/dense/cusparselt/plan.h"
#include "runtime/cuda/dense/structured.h"

namespace spargo::bench {
namespace {

/// Everything is made beforehand, so a call is cusparseLtMatmul and nothing else.
struct Prepared {
  Prepared(Context& context, const cuda::LtProduct& uncompressed, bool search)
      : handle(context),
        compressed(cuda::compressForLt(context, handle, uncompressed.a)),
        product(uncompressed),
        plan(handle, product) {
    product.a.values = compressed.get();
    if (search)
      plan.search(context, handle, product);
  }

  cuda::LtHandle handle;
  DeviceMemory compressed;
  cuda::LtProduct product;
  cuda::LtPlan plan;
};

}  // namespace

std::vector<VendorAlgorithm> cusparseLtSpmm(Context& context, const DenseOperand& a,
                                            const DenseOperand& b, const DenseOperand& c) {
  if (!cuda::cusparseLtStatus().found)
    return {};
  const auto algorithm = [&](const char* name, bool search) {
    return VendorAlgorithm{
        name, [=, &context] {
          auto own = std::make_shared<Prepared>(context, cuda::LtProduct{a, b, c}, search);
          return [own, &context] { own->plan.run(context, own->handle, own->product); };
        }};
  };
  return {algorithm("Lt default", false), algorithm("Lt searched", true)};
}

}  // namespace spargo::bench
