// An scf.while that waits for the device only to test its condition gets a state of tensors alone.
// One kernel at the end of the body computes the next trip's numbers and the condition, so
// `mark-loops` can then leave the whole loop to the device.

#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/generate/mark_loops.h"
#include "compiler/generate/sources.h"
#include "compiler/passes.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSELOOPCONTROL
#include "compiler/passes.h.inc"

namespace {

/// So many reads leave a kernel room for a few results.
constexpr std::size_t kMostReads = kSpargoMaxKernelTensors - 5;

bool isReplayableArithmetic(Operation* op) {
  return isPure(op) && canBeReplayed(op) && !isa<RuntimeOp>(op) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
}

bool readsTotal(Operation* op) {
  auto extract = dyn_cast_or_null<tensor::ExtractOp>(op);
  return extract && extract.getIndices().empty() && !canBeReplayed(op);
}

/// The numbers of a loop that change from trip to trip.
class Varying {
public:
  explicit Varying(scf::WhileOp loop) {
    for (Region* region : loop.getRegions()) {
      for (const Value argument : region->getArguments())
        if (!isTensor(argument.getType()))
          values_.insert(argument);
      for (Operation& op : region->front())
        if (readsTotal(&op) || (isReplayableArithmetic(&op) && isUsedBy(&op)))
          values_.insert_range(op.getResults());
    }
  }

  bool contains(Value value) const { return values_.contains(value); }
  bool isUsedBy(Operation* op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) { return contains(operand); });
  }

private:
  DenseSet<Value> values_;
};

/// Other loops never wait, and can be captured in a caller's graph, which they should stay.
bool testsTotal(scf::WhileOp loop) {
  SetVector<Value> needed;
  needed.insert(loop.getConditionOp().getCondition());
  for (std::size_t next = 0; next < needed.size(); ++next) {
    const auto argument = dyn_cast<BlockArgument>(needed[next]);
    Operation* op = needed[next].getDefiningOp();
    if (argument && argument.getOwner() == loop.getBeforeBody())
      needed.insert(loop.getYieldOp().getOperand(argument.getArgNumber()));
    else if (argument && argument.getOwner() == loop.getAfterBody())
      needed.insert(loop.getConditionOp().getArgs()[argument.getArgNumber()]);
    else if (op && op->getParentOp() == loop && readsTotal(op))
      return true;
    else if (op && op->getParentOp() == loop && isReplayableArithmetic(op))
      needed.insert_range(op->getOperands());
  }
  return false;
}

bool fitsKernel(Type type) {
  if (const auto pair = dyn_cast<ComplexType>(type))
    return isa<Float32Type, Float64Type>(pair.getElementType());
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()));
}

bool needsHostOnlyToTest(scf::WhileOp loop) {
  const auto canCarry = [](Type type) { return isDenseTensor(type) || fitsKernel(type); };
  if (!isUnderPlainControlFlow(loop) || !llvm::all_of(loop.getResultTypes(), canCarry) ||
      !testsTotal(loop))
    return false;
  const Varying varying(loop);
  std::size_t reads = llvm::count_if(loop.getResultTypes(), fitsKernel);
  bool asserts = false, gathers = false;
  for (Region* region : loop.getRegions())
    for (Operation& op : region->front()) {
      if (const std::optional<Schedule> kernel = kernelSchedule(&op)) {
        gathers |= !kernel->gathered.empty();
      } else if (readsTotal(&op)) {
        ++reads;
      } else if (!isa<linalg::FillOp>(op) && !canBeReplayed(&op)) {
        return false;
      } else if (varying.isUsedBy(&op)) {
        asserts |= isa<cf::AssertOp>(op);
        const bool computes = isReplayableArithmetic(&op) &&
                              llvm::all_of(op.getOperandTypes(), fitsKernel) &&
                              llvm::all_of(op.getResultTypes(), fitsKernel);
        if (!computes && !isa<cf::AssertOp, linalg::FillOp, SpmvOp, SpmmOp, GemmOp, scf::YieldOp,
                              scf::ConditionOp>(op))
          return false;
      }
    }
  // An assertion will fail only when its trip has ended, which is too late if it guards an index.
  return reads <= kMostReads && !(asserts && gathers);
}

Value createEmptyScalar(ImplicitLocOpBuilder& builder, Type type) {
  return tensor::EmptyOp::create(builder, RankedTensorType::get({}, type), ValueRange());
}

Value asTensor(ImplicitLocOpBuilder& builder, Value value) {
  if (isTensor(value.getType()))
    return value;
  const Value empty = createEmptyScalar(builder, value.getType());
  return linalg::FillOp::create(builder, value, empty).getResult(0);
}

SmallVector<Value> asTypes(ImplicitLocOpBuilder& builder, ValueRange tensors, TypeRange types) {
  SmallVector<Value> values;
  for (const auto [tensor, type] : llvm::zip(tensors, types))
    values.push_back(isTensor(type) ? tensor
                                    : tensor::ExtractOp::create(builder, tensor, ValueRange()));
  return values;
}

/// Returns the operands of the block's terminator.
SmallVector<Value> cloneBlock(OpBuilder& builder, Block& block, ValueRange arguments) {
  IRMapping copies;
  copies.map(block.getArguments(), arguments);
  for (Operation& op : block.without_terminator())
    builder.clone(op, copies);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return copies.lookupOrDefault(value); });
}

/// Makes tensors of the numbers that the body yields, in as few kernels as hold them.
void yieldTensors(ImplicitLocOpBuilder& builder, scf::WhileOp loop) {
  const Varying varying(loop);
  SmallVector<OpOperand*> numbers;
  for (OpOperand& yielded : loop.getYieldOp()->getOpOperands()) {
    if (Operation* source = yielded.get().getDefiningOp();
        source && source->getParentOp() == loop && readsTotal(source))
      yielded.set(source->getOperand(0));
    else if (!isTensor(yielded.get().getType()))
      numbers.push_back(&yielded);
  }
  const auto reads = llvm::count_if(*loop.getAfterBody(), [](auto& op) { return readsTotal(&op); });
  for (ArrayRef left(numbers); !left.empty();) {
    const ArrayRef group = left.take_front(kSpargoMaxKernelTensors - 1 - reads);
    left = left.drop_front(group.size());
    const auto outs = llvm::map_to_vector(
        group, [&](OpOperand* one) { return createEmptyScalar(builder, one->get().getType()); });
    const SmallVector<AffineMap> maps(outs.size(), builder.getEmptyAffineMap());
    auto kernel = linalg::GenericOp::create(
        builder, ValueRange(outs).getTypes(), ValueRange(), outs, maps,
        ArrayRef<utils::IteratorType>(), [&](OpBuilder& body, Location location, ValueRange) {
          IRMapping copies;
          for (Operation& op : *loop.getAfterBody())
            if (op.getNumResults() > 0 && varying.contains(op.getResult(0)))
              body.clone(op, copies);
          linalg::YieldOp::create(body, location, llvm::map_to_vector(group, [&](OpOperand* one) {
                                    return copies.lookupOrDefault(one->get());
                                  }));
        });
    for (const auto [yielded, result] : llvm::zip(group, kernel.getResults()))
      yielded->set(result);
  }
}

/// The loop ends early if an assertion about its numbers fails, which is then made again after it.
/// The state is the condition, what the old loop gave its body, and the truth of each assertion.
void moveControlToDevice(scf::WhileOp old) {
  ImplicitLocOpBuilder builder(old.getLoc(), old);
  const Varying wasVarying(old);
  SmallVector<cf::AssertOp> assertions;
  for (Region* region : {&old.getAfter(), &old.getBefore()})
    llvm::copy_if(region->getOps<cf::AssertOp>(), std::back_inserter(assertions),
                  [&](cf::AssertOp assertion) { return wasVarying.isUsedBy(assertion); });

  SmallVector<Value> starts = cloneBlock(builder, *old.getBeforeBody(), old.getInits());
  starts.append(assertions.size(), arith::ConstantOp::create(builder, builder.getBoolAttr(true)));
  for (Value& start : starts)
    start = asTensor(builder, start);
  // Each copy of an assertion is known by its place among the block's.
  llvm::SmallVector<bool> isDeferred;
  for (Region* region : {&old.getAfter(), &old.getBefore()})
    for (const cf::AssertOp assertion : region->getOps<cf::AssertOp>())
      isDeferred.push_back(llvm::is_contained(assertions, assertion));

  auto loop = scf::WhileOp::create(
      builder, ValueRange(starts).drop_front().getTypes(), starts,
      [](OpBuilder& before, Location location, ValueRange state) {
        scf::ConditionOp::create(
            before, location,
            tensor::ExtractOp::create(before, location, state.front(), ValueRange()),
            state.drop_front());
      },
      /*afterBuilder=*/nullptr);
  builder.setInsertionPointToStart(loop.getAfterBody());
  const SmallVector<Value> yielded =
      cloneBlock(builder, *old.getAfterBody(),
                 asTypes(builder, loop.getAfterArguments(), old.getResultTypes()));
  SmallVector<Value> nexts = cloneBlock(builder, *old.getBeforeBody(), yielded);
  for (auto [copy, deferred] :
       llvm::zip(llvm::to_vector(loop.getAfter().getOps<cf::AssertOp>()), isDeferred))
    if (deferred) {
      nexts.front() = arith::AndIOp::create(builder, nexts.front(), copy.getArg());
      nexts.push_back(copy.getArg());
      copy.erase();
    }
  builder.setInsertionPoint(scf::YieldOp::create(builder, nexts));
  yieldTensors(builder, loop);

  builder.setInsertionPointAfter(loop);
  for (auto [assertion, held] :
       llvm::zip(assertions, loop.getResults().take_back(assertions.size())))
    cf::AssertOp::create(builder, assertion.getLoc(),
                         tensor::ExtractOp::create(builder, held, ValueRange()),
                         assertion.getMsg());
  old.replaceAllUsesWith(asTypes(builder, loop.getResults(), old.getResultTypes()));
  old.erase();
}

struct FuseLoopControl : impl::FuseLoopControlBase<FuseLoopControl> {
  void runOnOperation() override {
    getOperation().walk([](scf::WhileOp loop) {
      if (needsHostOnlyToTest(loop))
        moveControlToDevice(loop);
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
