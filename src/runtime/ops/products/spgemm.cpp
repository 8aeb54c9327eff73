// spgemm and maskedSpgemm of ops/products.h: from any formats and types to CSR, and back.
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "runtime/core/capture.h"
#include "runtime/ops/products/csr_product.h"
#include "runtime/ops/products/factors.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/joint_patterns.h"
#include "runtime/ops/structure/merge.h"
#include "runtime/ops/structure/squeeze.h"

namespace spargo {
namespace {

void checkOperands(std::string_view name, Factor a, Factor b, const Tensor& out,
                   bool transposedOut) {
  requireOperand(name, "the left factor", a.tensor, Storage::Sparse);
  requireOperand(name, "the right factor", b.tensor, Storage::Sparse);
  requireProductShapes(name, a, b, out, transposedOut);
}

/// The product in the frame in which its result is stored by rows: a result that is stored by
/// columns is computed as its transpose, so CSC times CSC converts no pattern.
class RowFrame {
public:
  RowFrame(Context& context, const Tensor& out, bool transposedOut)
      : context_(context),
        type_(out.type()),
        format_(out.format()),
        byColumns_(out.isSparse() && format_.levels.front().dimension == 1),
        swapsFactors_(byColumns_ != transposedOut) {}

  Tensor first(Factor a, Factor b) const { return factor(swapsFactors_ ? b : a); }
  Tensor second(Factor a, Factor b) const { return factor(swapsFactors_ ? a : b); }
  /// A sparse tensor of the result's shape, as CSR in the sumType.
  Tensor enter(const Tensor& tensor) const {
    return asCsr(context_, tensor, byColumns_, sumType(type_));
  }

  Tensor leave(const Tensor& csr) const {
    constexpr std::array<std::int32_t, 2> kSwapped = {1, 0};
    const Tensor cast = castValues(context_, csr, type_);
    return byColumns_ ? transpose(context_, cast, kSwapped, format_)
                      : convert(context_, cast, format_);
  }

private:
  Tensor factor(Factor factor) const {
    // Rounding to a narrow result type comes before widening to its sumType.
    const Tensor csr = asCsr(context_, factor.tensor, factor.transposed != swapsFactors_, type_,
                             factor.conjugated);
    return castValues(context_, csr, sumType(type_));
  }

  Context& context_;
  ElementType type_;
  Format format_;
  bool byColumns_, swapsFactors_;
};

/// The width that has to hold the entry count, or the widest where positions count something else.
std::int32_t entryCountBytes(const Format& format) {
  const bool countsEntries =
      !format.isDense() && format.levels.back().kind != LevelKind::Dense &&
      std::ranges::all_of(format.levels, [](auto level) { return level.part == LevelPart::Whole; });
  return countsEntries ? format.positionBytes : 8;
}

/// Naming one of cuSPARSE's algorithms asks for cuSPARSE, unless the kernels are to be native.
std::optional<VendorSpgemm> chooseVendor(const Options& context, const SpgemmOptions& operation) {
  const VendorSpgemm choice{operation.algorithm.value_or(context.spgemmAlgorithm),
                            operation.chunkFraction.value_or(context.spgemmChunkFraction)};
  require(choice.chunkFraction > 0 && choice.chunkFraction <= 1,
          "the SpGEMM chunk fraction must be above 0 and at most 1, but is ", choice.chunkFraction);
  const bool wanted =
      context.kernels == KernelChoice::Vendor ||
      (context.kernels == KernelChoice::Auto && choice.algorithm != SpgemmAlgorithm::Auto);
  return wanted && !operation.alpha.isZero() ? std::optional(choice) : std::nullopt;
}

/// product + beta addend, over the union of two CSR patterns.
Tensor addSparse(Context& context, const Tensor& product, Scalar beta, const Tensor& addend) {
  const auto read = [&](const BufferRef& buffer) { return buffer->device(context, Access::Read); };
  const MergedPattern merged =
      mergePatterns(context, product.pattern(), addend.pattern(), MergeKind::Union);
  Tensor sum(product.type(), merged.pattern);
  context.device().kernels<SpgemmKernels>().combine(
      context, {Combination::Kind::Sum,
                {read(product.values()), read(merged.leftPlaces)},
                {read(addend.values()), read(merged.rightPlaces), beta},
                sum.values()->device(context, Access::Overwrite),
                sum.valueCount(),
                sum.type(),
                hasWideIndices(*merged.pattern)});
  return sum;
}

/// The same for a dense addend in the product's type.
Tensor addDense(Context& context, const Tensor& product, Scalar beta, const Tensor& addend) {
  Tensor sum = convert(context, product, Format::dense());
  const DevicePtr values = sum.ownValues(context, Access::Update).device(context, Access::Update);
  context.device().kernels<SpgemmKernels>().combine(
      context, {Combination::Kind::Sum,
                {values},
                {addend.values()->device(context, Access::Read), {}, beta},
                values,
                sum.valueCount(),
                sum.type(),
                false});
  return sum;
}

/// Calls `multiply(a, b, out)`: if the matrices are far larger than what they store, on those of
/// their rows and columns that have entries.
template <typename Multiply>
Tensor withoutEmptyRows(Context& context, Factor a, Factor b, const Tensor& out, bool transposedOut,
                        const Multiply& multiply) {
  using structure::Squeeze;
  const auto over = [](const Tensor& tensor, bool transposed, int rows, int columns) {
    return Squeeze::Matrix{tensor, {transposed ? columns : rows, transposed ? rows : columns}};
  };
  const std::array matrices = {over(a.tensor, a.transposed, 0, 1),
                               over(b.tensor, b.transposed, 1, 2), over(out, transposedOut, 0, 2)};
  // Squeezing waits for the device, which a captured graph cannot.
  if (!Squeeze::isNeeded(matrices) || Capture::underWay())
    return multiply(a, b, out);
  const Squeeze squeeze(context, matrices);
  const Tensor left = squeeze.apply(matrices[0]), right = squeeze.apply(matrices[1]);
  const Tensor product =
      multiply(Factor{left, a.transposed, a.conjugated}, Factor{right, b.transposed, b.conjugated},
               out.isSparse() ? squeeze.apply(matrices[2]) : out);
  return out.isSparse() ? squeeze.undo({product, matrices[2].loops}, out.format()) : product;
}

Tensor multiplyAndAdd(Context& context, Factor a, Factor b, const Tensor& out,
                      const SpgemmOptions& options) {
  const ScaledFactors in(context, a, b, options);
  const RowFrame frame(context, out, options.transposedOut);
  const CsrProductOptions productOptions{options.alpha, chooseVendor(context.options(), options),
                                         entryCountBytes(out.format())};
  const Tensor product =
      multiplyCsr(context, frame.first(in.a, in.b), frame.second(in.a, in.b), productOptions);

  if (!options.readsOutput || out.valueCount() == 0)
    return frame.leave(product);
  if (out.isSparse())
    return frame.leave(addSparse(context, product, options.beta, frame.enter(out)));
  return frame.leave(
      addDense(context, product, options.beta, castValues(context, out, product.type())));
}

Tensor multiplyUnderMask(Context& context, Factor a, Factor b, const Tensor& mask,
                         const ProductSpec& options) {
  const ScaledFactors in(context, a, b, options);
  const RowFrame frame(context, mask, options.transposedOut);
  const Tensor weights = options.scaleMask ? scaled(context, mask, *options.scaleMask) : mask;
  return frame.leave(multiplyCsrMasked(context, frame.first(in.a, in.b), frame.second(in.a, in.b),
                                       frame.enter(weights), options.alpha));
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): all products take `out` alike.
Tensor spgemm(Context& context, Factor a, Factor b, Tensor out, const SpgemmOptions& options) {
  checkOperands("spgemm", a, b, out, options.transposedOut);
  return withoutEmptyRows(context, a, b, out, options.transposedOut,
                          [&](Factor left, Factor right, const Tensor& start) {
                            return multiplyAndAdd(context, left, right, start, options);
                          });
}

Tensor maskedSpgemm(Context& context, Factor a, Factor b, const Tensor& mask,
                    const ProductSpec& options) {
  checkOperands("masked spgemm", a, b, mask, options.transposedOut);
  requireOperand("masked spgemm", "the mask", mask, Storage::Sparse);
  if (context.options().kernels == KernelChoice::Vendor &&
      context.device().kind() == DeviceKind::Cuda)
    context.remark("cuSPARSE has no masked SpGEMM: fell back to Spargo's kernel");
  return withoutEmptyRows(context, a, b, mask, options.transposedOut,
                          [&](Factor left, Factor right, const Tensor& wanted) {
                            return multiplyUnderMask(context, left, right, wanted, options);
                          });
}

}  // namespace spargo
