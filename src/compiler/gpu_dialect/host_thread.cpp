#include "compiler/gpu_dialect/host_thread.h"

#include "compiler/checks/division.h"
#include "compiler/dialect/dialect.h"
#include "compiler/lower/abi_calls.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The numbers that a SpargoThread starts with. Each of the first four has three.
enum Place : unsigned {
  kThread = 0,
  kBlock = 3,
  kBlockSize = 6,
  kGridSize = 9,
  kLinearThread = 12
};

Value placeOf(AbiCalls& abi, unsigned place) {
  const Value thread =
      abi.getBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>().getArgument(0);
  return abi.load(thread, SmallVector<Type>(place + 1, abi.getIndexType())).back();
}

template <typename Op, Place First>
Value axisOf(AbiCalls& abi, Op op) {
  return placeOf(abi, First + static_cast<unsigned>(op.getDimension()));
}

Value warpSize(AbiCalls& abi) { return arith::ConstantIndexOp::create(abi, kSpargoWarpLanes); }

Value laneOf(AbiCalls& abi) {
  return arith::RemUIOp::create(abi, placeOf(abi, kLinearThread), warpSize(abi));
}

Value warpCount(AbiCalls& abi) {
  Value threads = placeOf(abi, kBlockSize);
  for (const unsigned axis : {1, 2})
    threads = arith::MulIOp::create(abi, threads, placeOf(abi, kBlockSize + axis));
  return arith::CeilDivUIOp::create(abi, threads, warpSize(abi));
}

SmallVector<Value> shuffle(AbiCalls& abi, gpu::ShuffleOp op) {
  const Value lane = arith::IndexCastOp::create(abi, abi.getI32Type(), laneOf(abi));
  Value source = op.getOffset();
  switch (op.getMode()) {
  case gpu::ShuffleMode::XOR: source = arith::XOrIOp::create(abi, lane, source); break;
  case gpu::ShuffleMode::UP: source = arith::SubIOp::create(abi, lane, source); break;
  case gpu::ShuffleMode::DOWN: source = arith::AddIOp::create(abi, lane, source); break;
  case gpu::ShuffleMode::IDX: break;
  }
  const Value valid = arith::CmpIOp::create(abi, arith::CmpIPredicate::ult, source, op.getWidth());
  const Type type = op.getValue().getType();
  const Value cell = abi.onStack({op.getValue(), abi.i64(0)});
  abi.call("spargoThreadShuffle", {}, {cell, arith::SelectOp::create(abi, valid, source, lane)});
  return {abi.load(cell, type).front(), valid};
}

void print(AbiCalls& abi, gpu::PrintfOp op) {
  SmallVector<Value> arguments = {abi.string(op.getFormat())};
  for (Value item : op.getArgs()) {
    const Type type = item.getType();
    if (isa<FloatType>(type) && !type.isF64())
      item = arith::ExtFOp::create(abi, abi.getF64Type(), item);
    else if (type.isInteger() && type.getIntOrFloatBitWidth() < 32)
      item = arith::ExtUIOp::create(abi, abi.getI32Type(), item);
    arguments.push_back(abi.toC(item));
  }
  const auto type = LLVM::LLVMFunctionType::get(abi.getI32Type(), abi.pointerType(), true);
  LLVM::CallOp::create(abi, abi.declare("printf", type), arguments);
}

/// What replaces the results of an op that means something else in a GPU's thread.
std::optional<SmallVector<Value>> emulate(Operation* op) {
  using Values = SmallVector<Value>;
  AbiCalls abi(op);
  return llvm::TypeSwitch<Operation*, std::optional<Values>>(op)
      .Case([&](gpu::ThreadIdOp id) { return Values{axisOf<gpu::ThreadIdOp, kThread>(abi, id)}; })
      .Case([&](gpu::BlockIdOp id) { return Values{axisOf<gpu::BlockIdOp, kBlock>(abi, id)}; })
      .Case(
          [&](gpu::BlockDimOp id) { return Values{axisOf<gpu::BlockDimOp, kBlockSize>(abi, id)}; })
      .Case([&](gpu::GridDimOp id) { return Values{axisOf<gpu::GridDimOp, kGridSize>(abi, id)}; })
      .Case([&](gpu::LaneIdOp) { return Values{laneOf(abi)}; })
      .Case([&](gpu::SubgroupSizeOp) { return Values{warpSize(abi)}; })
      .Case([&](gpu::NumSubgroupsOp) { return Values{warpCount(abi)}; })
      .Case([&](gpu::SubgroupIdOp) {
        return Values{arith::DivUIOp::create(abi, placeOf(abi, kLinearThread), warpSize(abi))};
      })
      .Case([&](gpu::ShuffleOp shuffled) { return shuffle(abi, shuffled); })
      .Case([&](gpu::DynamicSharedMemoryOp shared) {
        const Value data = abi.call("spargoThreadSharedMemory", abi.pointerType(), {});
        return Values{abi.memref(shared.getType(), data, placeOf(abi, kLinearThread + 1))};
      })
      .Case([&](gpu::BarrierOp) {
        abi.call("spargoThreadBarrier", {}, {});
        return Values{};
      })
      .Case([&](gpu::PrintfOp printed) {
        print(abi, printed);
        return Values{};
      })
      .Case([&](cf::AssertOp assertion) {
        abi.call("spargoThreadAssert", {},
                 {arith::ExtUIOp::create(abi, abi.getI32Type(), assertion.getArg()),
                  abi.string(describe(op->getLoc()) + ": " + assertion.getMsg().str())});
        return Values{};
      })
      .Case([&](gpu::ReturnOp) {
        LLVM::ReturnOp::create(abi, ValueRange());
        return Values{};
      })
      .Default([](Operation*) { return std::nullopt; });
}

/// A memref whose addresses the host can follow, from one that may be the device's.
Value hostMemref(AbiCalls& abi, Value memref) {
  Value descriptor = abi.toC(memref);
  for (const int64_t pointer : {0, 1}) {
    const Value address = LLVM::ExtractValueOp::create(abi, descriptor, pointer);
    descriptor = LLVM::InsertValueOp::create(
        abi, descriptor, abi.call("spargoThreadAddress", abi.pointerType(), address), pointer);
  }
  return abi.fromC(descriptor, memref.getType());
}

/// The kernel's arguments, its block's memory and its own.
SmallVector<Value> buildOperands(AbiCalls& abi, gpu::GPUFuncOp kernel, Value arguments,
                                 SymbolTable& symbols) {
  SmallVector<Value> operands = abi.load(arguments, kernel.getArgumentTypes());
  for (Value& operand : operands)
    if (isa<MemRefType>(operand.getType()))
      operand = hostMemref(abi, operand);
  // Blocks run one after another, so all can have the same memory.
  for (const Value shared : kernel.getWorkgroupAttributions()) {
    const auto type = cast<MemRefType>(shared.getType());
    OpBuilder detached(abi.getContext());
    auto global = memref::GlobalOp::create(detached, kernel.getLoc(), "spargo.block_memory",
                                           abi.getStringAttr("private"), type, abi.getUnitAttr(),
                                           /*constant=*/false, abi.getI64IntegerAttr(16));
    operands.push_back(memref::GetGlobalOp::create(abi, type, symbols.insert(global).getValue()));
  }
  for (const Value own : kernel.getPrivateAttributions())
    operands.push_back(memref::AllocaOp::create(abi, cast<MemRefType>(own.getType())));
  return operands;
}

LogicalResult prepareForHost(Operation* op) {
  if (llvm::is_contained({"gpu", "nvvm"}, op->getDialect()->getNamespace()))
    return op->emitError() << "unsupported: '" << op->getName()
                           << "' needs a GPU; run the program with --device cuda";
  avoidDivisionTrap(op);
  return success();
}

}  // namespace

LogicalResult prepareHelperForHost(Operation* helper) {
  return failure(helper->walk([](Operation* op) -> WalkResult { return prepareForHost(op); })
                     .wasInterrupted());
}

LLVM::LLVMFuncOp buildHostThread(gpu::GPUFuncOp kernel, SymbolTable& symbols) {
  OpBuilder builder(kernel.getContext());
  const Location location = kernel.getLoc();
  const Type pointer = LLVM::LLVMPointerType::get(kernel.getContext());
  auto thread = LLVM::LLVMFuncOp::create(
      builder, location, ("spargo.thread." + kernel.getName()).str(),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(kernel.getContext()), {pointer, pointer}),
      LLVM::Linkage::Internal);
  symbols.insert(thread);
  Block* entry = thread.addEntryBlock(builder);
  IRMapping copies;
  kernel.getBody().cloneInto(&thread.getBody(), copies);
  builder.setInsertionPointToStart(entry);
  auto start = cf::BranchOp::create(builder, location, entry->getNextNode());
  AbiCalls abi(start);
  start.getDestOperandsMutable().assign(buildOperands(abi, kernel, entry->getArgument(1), symbols));

  const WalkResult walked = thread.getBody().walk([&](Operation* op) -> WalkResult {
    const std::optional<SmallVector<Value>> values = emulate(op);
    if (!values)
      return prepareForHost(op);
    op->replaceAllUsesWith(*values);
    op->erase();
    return success();
  });
  return walked.wasInterrupted() ? nullptr : thread;
}

}  // namespace spargo::compiler
