#include "runtime/ops/products/csr_product.h"

#include <utility>

#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/joint_patterns.h"

namespace spargo {
namespace {

Tensor withIndices(bool wide, Context& context, const Tensor& csr) {
  return {csr.type(), widenIf(wide, context, csr.pattern()), csr.values()};
}

/// The pattern's operand over values that a kernel is about to write.
CsrOperand resultOperand(Context& context, const Pattern& pattern, ElementType type,
                         DevicePtr values) {
  CsrOperand operand = csrOperand(context, pattern);
  operand.type = type;
  operand.values = values;
  return operand;
}

/// The arrays of a product whose size is known only when a kernel has counted it.
class ProductStorage {
public:
  ProductStorage(Context& context, const CsrOperand& a, const CsrOperand& b,
                 std::int32_t positionBytes)
      : context_(context),
        shape_{a.rows, b.columns},
        type_(a.type),
        wide_(a.wideIndices),
        positionBytes_(positionBytes),
        positions_(context.allocate((a.rows + 1) * indexBytes())) {}

  DevicePtr positions() const { return positions_.get(); }
  bool needsWideIndices() const { return !wide_ && entries_ > INT32_MAX; }

  ProductArrays allocate(std::int64_t entries) {
    entries_ = entries;
    coordinates_ = {};
    values_ = {};
    require(entries <= indexLimit(positionBytes_), "the product has ", entries,
            " entries, but its format's ", 8 * positionBytes_, "-bit positions hold at most ",
            indexLimit(positionBytes_), ": use a larger posWidth");
    if (needsWideIndices())
      return {};
    try {
      coordinates_ = context_.allocate(entries * indexBytes());
      values_ = context_.allocate(entries * sizeOf(type_));
    } catch (const Error& error) {
      throw error.at(concat("the product has ", entries, " entries and needs ",
                            positions_.bytes() + entries * (indexBytes() + sizeOf(type_)),
                            " bytes"));
    }
    return {coordinates_.get(), values_.get()};
  }

  Tensor release() && {
    return {type_,
            csrPattern(shape_, wide_, entries_, std::move(positions_), std::move(coordinates_)),
            Buffer::adopt(std::move(values_), entries_ * sizeOf(type_))};
  }

private:
  std::size_t indexBytes() const { return wide_ ? 8 : 4; }

  Context& context_;
  Shape shape_;
  ElementType type_;
  bool wide_;
  std::int32_t positionBytes_;
  std::int64_t entries_ = 0;
  DeviceMemory positions_, coordinates_, values_;
};

Tensor emptyProduct(Context& context, const Tensor& a, const Tensor& b) {
  const bool wide = hasWideIndices(*a.pattern()) || hasWideIndices(*b.pattern());
  return zeros(context, a.type(), {a.size(0), b.size(1)}, Format::csr(wide ? 8 : 4));
}

/// Empty if the result needs 64-bit indices and `wide` is not set.
std::optional<Tensor> multiplyWithIndices(bool wide, Context& context, const Tensor& a,
                                          const Tensor& b, const CsrProductOptions& options) {
  const JointKey key{Joint::Product, a.pattern(), b.pattern()};
  std::optional<JointPattern> known = options.vendor ? std::nullopt : recall(context, key);
  wide |= known && hasWideIndices(*known->pattern);
  const Tensor first = withIndices(wide, context, a), second = withIndices(wide, context, b);
  const CsrOperand left = csrOperand(context, first), right = csrOperand(context, second);
  SpgemmKernels& kernels = context.device().kernels<SpgemmKernels>();

  if (known) {
    Tensor product(a.type(), known->pattern);
    if (const DevicePtr values = product.values()->device(context, Access::Overwrite))
      kernels.multiplyValues(context, left, right,
                             resultOperand(context, *product.pattern(), a.type(), values),
                             options.alpha, known->profile);
    return product;
  }

  ProductStorage storage(context, left, right, options.positionBytes);
  const auto allocate = [&](std::int64_t entries) { return storage.allocate(entries); };
  if (options.vendor && kernels.multiplyWithVendor(context, left, right, options.alpha,
                                                   *options.vendor, storage.positions(), allocate))
    return std::move(storage).release();

  const ProductProfile profile =
      kernels.multiply(context, left, right, options.alpha, storage.positions(), allocate);
  if (storage.needsWideIndices())
    return std::nullopt;
  Tensor product = std::move(storage).release();
  if (!options.vendor)
    remember(context, key, {.pattern = product.pattern(), .profile = profile});
  return product;
}

}  // namespace

Tensor multiplyCsr(Context& context, const Tensor& a, const Tensor& b,
                   const CsrProductOptions& options) {
  if (a.valueCount() == 0 || b.valueCount() == 0)
    return emptyProduct(context, a, b);
  const bool wide = hasWideIndices(*a.pattern()) || hasWideIndices(*b.pattern());
  if (std::optional<Tensor> product = multiplyWithIndices(wide, context, a, b, options))
    return *std::move(product);
  return multiplyWithIndices(/*wide=*/true, context, a, b, options).value();
}

Tensor multiplyCsrMasked(Context& context, const Tensor& a, const Tensor& b, const Tensor& mask,
                         Scalar alpha) {
  if (a.valueCount() == 0 || b.valueCount() == 0 || mask.valueCount() == 0)
    return emptyProduct(context, a, b);
  const ElementType type = a.type();
  const bool wide = hasWideIndices(*a.pattern()) || hasWideIndices(*b.pattern()) ||
                    hasWideIndices(*mask.pattern());
  const Tensor first = withIndices(wide, context, a), second = withIndices(wide, context, b);
  const PatternRef maskPattern = widenIf(wide, context, mask.pattern());
  SpgemmKernels& kernels = context.device().kernels<SpgemmKernels>();

  const JointKey key{Joint::MaskedProduct, mask.pattern(), a.pattern(), b.pattern()};
  std::optional<JointPattern> reached = recall(context, key);
  const DeviceMemory hits =
      context.allocate(reached ? 0 : (mask.valueCount() + 1) * (wide ? 8 : 4));
  context.queue().setBytes(hits.get(), 0, hits.bytes());
  const DeviceMemory sums = context.allocate(mask.values()->bytes());
  const CsrOperand sampled = resultOperand(context, *maskPattern, type, sums.get());
  kernels.multiplyMasked(context, csrOperand(context, first), csrOperand(context, second), sampled,
                         hits.get());
  if (!reached) {
    reached = jointPattern(mask.shape(), wide, kernels.select(context, sampled, hits.get()));
    remember(context, key, *reached);
  }

  Tensor result(type, reached->pattern);
  const DevicePtr places = reached->leftPlaces->device(context, Access::Read);
  kernels.combine(context, {Combination::Kind::Product,
                            {sums.get(), places, alpha},
                            {mask.values()->device(context, Access::Read), places},
                            result.values()->device(context, Access::Overwrite),
                            result.valueCount(),
                            type,
                            wide});
  return result;
}

}  // namespace spargo
