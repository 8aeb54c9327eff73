#include <utility>

#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/finishing.h"
#include "runtime/cuda/products/spmv/repacked.h"
#include "runtime/cuda/products/spmv/tiles.h"
#include "runtime/cuda/products/spmv/vendor_spmv.h"
#include "runtime/cuda/products/trials.h"

namespace spargo::cuda {
namespace {

std::shared_ptr<Tiles> tilesOf(Context& context, const CsrOperand& a) {
  return a.plans->obtain<Tiles>(0,
                                [&] { return Tiles(context, a, tileSizeFor(a, cardOf(context))); });
}

struct Form {
  KernelName name;
  std::unique_ptr<Repacked> (*pack)(Context&, const CsrOperand&);
};

/// In the order of SpmvForm.
constexpr Form kForms[] = {
    {"slices", packSlices},
    {"strands", packStrands},
    {"clustered strands", packClusteredStrands},
    {"panels", packPanels},
};

/// What was found fastest for a pattern and one element type.
class SpmvPlan {
public:
  /// Runs the product, unless it is left to the tiles.
  std::optional<KernelName> tryRun(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                                   const ProductSpec& spec) {
    trigger_.onUse(context, spec, [&] { runTrials(context, a, x, y, spec); });
    const bool valuesCameBack = std::exchange(seenVersion_, a.valuesVersion) == a.valuesVersion;
    if (context.options().deterministic)
      return std::nullopt;
    // Copying costs more than a product, so values that change on every call stay where they are.
    if (form_ && (packedVersion_ == a.valuesVersion || valuesCameBack)) {
      if (packedVersion_ != a.valuesVersion)
        form_->copyValues(context, a);
      packedVersion_ = a.valuesVersion;
      form_->multiply(context, a, x, y, spec);
      return formName_;
    }
    if (!vendorBeatsTiles_ || !VendorSpmv::runIfAuto(context, a, x, y, spec))
      return std::nullopt;
    finishAfterwards(context, {a.rows, 1, false, y, sumType(a.type)}, spec);
    return kVendorKernel;
  }

private:
  void runTrials(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr output,
                 const ProductSpec& spec) {
    TrialOutput trialOutput(output, a.rows * sizeOf(sumType(a.type)), spec.readsOutput);
    const DevicePtr y = trialOutput.get(context);
    const ProductSpec plain{.readsOutput = false};
    Trials trials(context, a, 1);
    trials.consider("tiles", [&] {
      trials.wins([&] { tilesOf(context, a)->multiply(context, a, x, y, plain); });
    });
    vendorBeatsTiles_ =
        trials.vendorWins([&] { return VendorSpmv::runIfAuto(context, a, x, y, plain); });

    // A copy that would fill the memory would only be dropped and made again.
    constexpr std::size_t kRoomPerEntry = 40;
    if (context.availableBytes() / kRoomPerEntry < static_cast<std::size_t>(a.entries))
      return;
    const Features features = featuresOf(context, a);
    packedVersion_ = a.valuesVersion;
    for (const SpmvForm proposed :
         spmvFormsFor(features, sizeOf(a.type), trials.latestMicroseconds(), cardOf(context))) {
      const Form& form = kForms[static_cast<int>(proposed)];
      trials.consider(form.name, [&] {
        std::unique_ptr<Repacked> packed = form.pack(context, a);
        if (!packed)
          return;
        packed->copyValues(context, a);
        if (trials.wins([&] { packed->multiply(context, a, x, y, plain); })) {
          form_ = std::move(packed);
          formName_ = form.name;
        }
      });
    }
  }

  PlanTrigger trigger_;
  bool vendorBeatsTiles_ = false;
  std::unique_ptr<Repacked> form_;  ///< Null unless it beat both.
  KernelName formName_;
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
    if (const auto kernel = plan->tryRun(context, a, x, y, spec))
      return *kernel;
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
