#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/finishing.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/spmv/repacked.h"
#include "runtime/cuda/products/spmv/tiles.h"
#include "runtime/cuda/products/spmv/vendor_spmv.h"

namespace spargo::cuda {
namespace {

std::shared_ptr<Tiles> tilesOf(Context& context, const CsrOperand& a) {
  return a.plans->obtain<Tiles>(0,
                                [&] { return Tiles(context, a, tileSizeFor(a, cardOf(context))); });
}

/// A pattern's repacked form for one element type, if it has one.
class SpmvPlan {
public:
  /// Null when the tiles should run.
  const Repacked* formFor(Context& context, const CsrOperand& a, const ProductSpec& spec) {
    trigger_.onUse(context, spec, [&] { form_ = repack(context, a); });
    const bool valuesCameBack = std::exchange(seenVersion_, a.valuesVersion) == a.valuesVersion;
    if (!form_ || context.options().deterministic)
      return nullptr;
    if (packedVersion_ != a.valuesVersion) {
      // Copying costs more than a product, so values that change on every call stay where they are.
      if (packedVersion_ && !valuesCameBack)
        return nullptr;
      form_->copyValues(context, a);
      packedVersion_ = a.valuesVersion;
    }
    return form_.get();
  }

private:
  static std::unique_ptr<Repacked> repack(Context& context, const CsrOperand& a) {
    // A copy that would fill the memory would only be dropped and made again.
    constexpr std::size_t kRoomPerEntry = 40;
    if (context.availableBytes() / kRoomPerEntry < static_cast<std::size_t>(a.entries))
      return nullptr;
    switch (chooseSpmvForm(featuresOf(context, a), sizeOf(a.type), cardOf(context))) {
    case SpmvForm::Slices: return packSlices(context, a);
    case SpmvForm::Panels: return packPanels(context, a);
    case SpmvForm::Tiles: break;
    }
    return nullptr;
  }

  PlanTrigger trigger_;
  std::unique_ptr<Repacked> form_;
  std::optional<std::uint64_t> packedVersion_, seenVersion_;
};

}  // namespace

KernelName CudaProducts::spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                              const ProductSpec& spec) {
  if (context.options().kernels == KernelChoice::Vendor &&
      VendorSpmv::tryRun(context, a, x, y, spec)) {
    finishAfterwards(context, {a.rows, 1, false, y, sumType(a.type)}, spec);
    return kVendorKernel;
  }
  if (hasTunedKernels(a, a.type) && isWorthPlanning(a, cardOf(context))) {
    const auto plan =
        a.plans->obtain<SpmvPlan>(static_cast<int>(a.type), [] { return SpmvPlan(); });
    if (const Repacked* form = plan->formFor(context, a, spec)) {
      form->multiply(context, a, x, y, spec);
      return form->name();
    }
  }
  tilesOf(context, a)->multiply(context, a, x, y, spec);
  return "tiles";
}

std::optional<KernelName> CudaProducts::trySpmvTransposed(Context& context, const CsrOperand& a,
                                                          DevicePtr x, DevicePtr y,
                                                          const ProductSpec& spec) {
  const Options& options = context.options();
  if (options.deterministic || options.kernels == KernelChoice::Vendor ||
      !hasTunedKernels(a, a.type))
    return std::nullopt;
  tilesOf(context, a)->multiplyTransposed(context, a, x, y, spec);
  finishAfterwards(context, {a.columns, 1, false, y, sumType(a.type)}, spec);
  return "scatter";
}

}  // namespace spargo::cuda
