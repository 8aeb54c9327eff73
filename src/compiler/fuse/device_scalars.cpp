#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/generate/fills.h"
#include "compiler/generate/sources.h"
#include "compiler/passes.h"
#include "compiler/recognise/scalings.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEDEVICESCALARS
#include "compiler/passes.h.inc"

namespace {

/// Longer arithmetic is left to the host, as every thread would repeat it.
constexpr std::size_t kLongestArithmetic = 64;

/// But for a division that may be by zero, which a kernel could not report.
bool isScalarArithmetic(Operation* op) {
  return isPure(op) &&
         isa_and_nonnull<arith::ArithDialect, math::MathDialect, complex::ComplexDialect>(
             op->getDialect()) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

/// The tensor of rank 0 from which the value is read, if a kernel may have written it.
Value deviceTensorOf(Value value) {
  auto extract = value.getDefiningOp<tensor::ExtractOp>();
  if (!extract || !extract.getIndices().empty())
    return {};
  Value tensor = extract.getTensor();
  Operation* source = tensor.getDefiningOp();
  const bool fromKernel =
      source ? isa<linalg::GenericOp, scf::ForOp, scf::WhileOp, scf::IfOp>(source) ||
                   isa_and_nonnull<SpargoDialect>(source->getDialect())
             : isa<scf::ForOp, scf::WhileOp>(tensor.getParentBlock()->getParentOp());
  return fromKernel ? tensor : Value();
}

/// The ops between reads of device tensors and a value, operands first. Empty if there are none.
class DeviceSlice {
public:
  explicit DeviceSlice(Value value) {
    visit(value);
    if (known_.size() > kLongestArithmetic)
      ops.clear();
  }

  SmallVector<Operation*> ops;

private:
  bool visit(Value value) {
    Operation* op = value.getDefiningOp();
    const bool isRead = deviceTensorOf(value) != nullptr;
    if (!isRead && (!op || !isScalarArithmetic(op) || known_.size() > kLongestArithmetic))
      return false;
    if (const auto [earlier, isNew] = known_.try_emplace(op, false); !isNew)
      return earlier->second;
    bool onDevice = isRead;
    if (!isRead)
      for (const Value operand : op->getOperands())
        onDevice |= visit(operand);
    if (onDevice)
      ops.push_back(op);
    return known_[op] = onDevice;
  }

  DenseMap<Operation*, bool> known_;
};

bool isOnDevice(Value value) { return value && !DeviceSlice(value).ops.empty(); }

/// Values that control flow hands from `incoming` operands to `outgoing` arguments and results.
struct Channel {
  SmallVector<OpOperand*, 2> incoming;
  SmallVector<Value, 2> outgoing;
};

SmallVector<Channel> channelsOf(Operation* op) {
  SmallVector<Channel> channels;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [number, init] : llvm::enumerate(loop.getInitArgsMutable()))
      channels.push_back({{&init, &loop.getBody()->getTerminator()->getOpOperand(number)},
                          {loop.getRegionIterArg(number), loop.getResult(number)}});
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [number, init] : llvm::enumerate(loop.getInitsMutable()))
      channels.push_back(
          {{&init, &loop.getYieldOp()->getOpOperand(number)}, {loop.getBeforeArguments()[number]}});
    for (auto [number, passed] : llvm::enumerate(loop.getConditionOp().getArgsMutable()))
      channels.push_back({{&passed}, {loop.getAfterArguments()[number], loop.getResult(number)}});
  } else if (auto choice = dyn_cast<scf::IfOp>(op)) {
    for (auto [number, result] : llvm::enumerate(choice.getResults()))
      channels.push_back(
          {{&choice.thenYield()->getOpOperand(number), &choice.elseYield()->getOpOperand(number)},
           {result}});
  }
  return channels;
}

/// Makes the channel carry a tensor of rank 0 if a device scalar goes into it.
bool carryAsTensor(const Channel& channel) {
  const Type scalar = channel.outgoing.front().getType();
  // A condition or an index is carried for the host's sake.
  if (scalar.isInteger(1) || scalar.isIndex() ||
      llvm::none_of(channel.incoming,
                    [](OpOperand* operand) { return isOnDevice(operand->get()); }))
    return false;

  const auto type = RankedTensorType::get({}, scalar);
  for (OpOperand* operand : channel.incoming) {
    ImplicitLocOpBuilder builder(operand->get().getLoc(), operand->getOwner());
    Value tensor = deviceTensorOf(operand->get());
    if (!tensor) {
      const Value empty = tensor::EmptyOp::create(builder, type, ValueRange());
      tensor = linalg::FillOp::create(builder, operand->get(), empty).getResult(0);
    }
    operand->set(tensor);
  }
  for (Value value : channel.outgoing) {
    ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
    builder.setInsertionPointAfterValue(value);
    value.setType(type);
    auto read = tensor::ExtractOp::create(builder, value, ValueRange());
    value.replaceAllUsesExcept(read, read);
  }
  return true;
}

/// As in a product's own kernel, a beta of zero drops the element even if that is NaN.
Value scaleOrDrop(OpBuilder& builder, Location location, Value beta, Value element) {
  const Value scaled = createProduct(builder, location, beta, element);
  if (!beta || beta.getType().isIntOrIndex())
    return scaled;
  const Value zero = createZero(builder, location, beta.getType());
  const Value drops =
      isa<ComplexType>(beta.getType())
          ? Value(complex::EqualOp::create(builder, location, beta, zero))
          : arith::CmpFOp::create(builder, location, arith::CmpFPredicate::OEQ, beta, zero);
  return arith::SelectOp::create(builder, location, drops, zero, scaled);
}

/// A product takes its numbers from the host, so device scalars go into kernels around it.
void scaleOutsideProduct(ProductOp product) {
  for (const unsigned side : {kLeft, kRight})
    if (isOnDevice(scaleOf(product, side)))
      scaleBeforehand(product, side);
  const Value alpha = product.getAlpha(), beta = product.getBeta(), out = product.getOut();
  const Value scaleOut = product.getScaleOut();
  if (!isa<SpmvOp, SpmmOp, GemmOp>(product) || product.hasEpilogue() ||
      llvm::none_of(std::array{alpha, beta, scaleOut}, isOnDevice))
    return;
  ImplicitLocOpBuilder builder(product.getLoc(), product);
  const auto type = cast<RankedTensorType>(out.getType());
  const Type element = type.getElementType();
  const bool readsOut = !product.overwritesOut();
  const Value empty = createEmptyLike(builder, product.getLoc(), out, type);
  product->setOperand(kOut, empty);
  product.getScaleOutMutable().clear();
  product.getAlphaMutable().clear();
  product.getBetaMutable().assign(createZero(builder, product.getLoc(), element));

  builder.setInsertionPointAfter(product);
  Value plain = product->getResult(0);
  const SmallVector<AffineMap> maps(2, builder.getMultiDimIdentityMap(type.getRank()));
  const SmallVector<utils::IteratorType> loops(type.getRank(), utils::IteratorType::parallel);
  auto scaled = linalg::GenericOp::create(
      builder, type, plain, readsOut ? out : empty, maps, loops,
      [&](OpBuilder& body, Location location, ValueRange elements) {
        Value sum = createProduct(body, location, alpha, elements[0]);
        if (readsOut) {
          const Value old = createProduct(body, location, scaleOut, elements[1]);
          sum = createSum(body, location, sum, scaleOrDrop(body, location, beta, old));
        }
        linalg::YieldOp::create(body, location, sum);
      });
  plain.replaceAllUsesExcept(scaled.getResult(0), scaled);
}

/// Whether the op is a sparse_tensor.reduce, or within one, or gives the value of absent entries.
bool needsInvariantValues(Operation* op) {
  auto unary = op->getParentOfType<sparse_tensor::UnaryOp>();
  return isa<sparse_tensor::ReduceOp>(op) || op->getParentOfType<sparse_tensor::ReduceOp>() ||
         (unary && unary.getAbsentRegion().isAncestor(op->getParentRegion()));
}

void computeInKernel(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  OpBuilder builder = OpBuilder::atBlockBegin(op.getBody());
  IRMapping copies;
  for (const Value scalar : schedule.scalars) {
    for (Operation* step : DeviceSlice(scalar).ops)
      if (!copies.contains(step->getResult(0)))
        builder.clone(*step, copies);
    if (!copies.contains(scalar))
      continue;
    Value(scalar).replaceUsesWithIf(copies.lookup(scalar), [&](OpOperand& use) {
      return op->isProperAncestor(use.getOwner()) && !needsInvariantValues(use.getOwner());
    });
    for (OpOperand* input : op.getDpsInputOperands())
      if (input->get() == scalar)
        op.getMatchingBlockArgument(input).replaceAllUsesWith(copies.lookup(scalar));
  }
}

struct FuseDeviceScalars : impl::FuseDeviceScalarsBase<FuseDeviceScalars> {
  void runOnOperation() override {
    for (bool changed = true; changed;) {
      changed = false;
      getOperation().walk<WalkOrder::PreOrder>([&](Operation* op) {
        for (const Channel& channel : channelsOf(op))
          changed |= isUnderPlainControlFlow(op) && carryAsTensor(channel);
      });
    }
    getOperation().walk(scaleOutsideProduct);

    IRRewriter rewriter(&getContext());
    getOperation().walk([&](linalg::FillOp fill) {
      if (isOnDevice(fill.value()))
        (void)generaliseFill(rewriter, fill);  // Another kind of fill reads the scalar on the host.
    });
    getOperation().walk([](linalg::GenericOp op) {
      if (const std::optional<Schedule> schedule = kernelSchedule(op))
        computeInKernel(*schedule);
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
