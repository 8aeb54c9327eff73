// Ops through which host code reaches a tensor's storage, and the checks that it makes.

#include "compiler/lower/lowerings.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensorStorageLayout.h"
#include "spargo/abi.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The fields of `count` SpargoArrays: data and count in turn.
SmallVector<Type> arrayFields(AbiCalls& abi, size_t count) {
  SmallVector<Type> fields;
  for (size_t i = 0; i < count; ++i)
    fields.append({abi.pointerType(), abi.getI64Type()});
  return fields;
}

unsigned arrayCount(Type tensor) {
  const auto encoding = sparse_tensor::getSparseTensorEncoding(tensor);
  return encoding ? sparse_tensor::getNumDataFieldsFromEncoding(encoding) : 1;
}

/// What a kernel's parameters say of a tensor: a dense one's sizes, a sparse one's level sizes.
SmallVector<Value> levelSizes(AbiCalls& abi, Value tensor) {
  const sparse_tensor::SparseTensorType type(cast<RankedTensorType>(tensor.getType()));
  return llvm::map_to_vector(llvm::seq<int64_t>(type.getLvlRank()), [&](int64_t level) {
    return type.hasEncoding()
               ? abi.call("spargoLevelSize", abi.getI64Type(), {tensor, abi.i64(level)})
               : abi.size(tensor, level);
  });
}

/// The data and count of one of the tensor's arrays.
SmallVector<Value> view(AbiCalls& abi, Value tensor, int32_t array, int32_t flags) {
  const Value room = abi.room(arrayFields(abi, 1));
  abi.callHere("spargoView", {}, {tensor, abi.i32(array), abi.i32(flags), room});
  return abi.load(room, arrayFields(abi, 1));
}

Replacement lowerView(ViewOp op, AbiCalls& abi) {
  const SmallVector<Value> array =
      view(abi, op.getSource(), static_cast<int32_t>(op.getArray()),
           (op.getWritable() ? kSpargoViewWritable : 0) | (op.getPinned() ? kSpargoViewPinned : 0));
  if (isSparse(op.getSource().getType()))
    return {abi.memref(op.getType(), array[0], array[1])};
  return {abi.memref(op.getType(), array[0], levelSizes(abi, op.getSource()))};
}

Replacement lowerUpdate(UpdateOp op, AbiCalls& abi) {
  const Value room = abi.room(arrayFields(abi, 1));
  const Value result =
      abi.callHere("spargoUpdate", op.getResult().getType(), {op.getSource(), room});
  return {result, abi.memref(op.getView().getType(), abi.load(room, abi.pointerType())[0],
                             levelSizes(abi, result))};
}

Replacement lowerSparseInsert(tensor::InsertOp op, AbiCalls& abi) {
  return {abi.callHere("spargoInsert", op.getType(),
                       {op.getDest(), abi.onStack(op.getIndices()), abi.onStack(op.getScalar())})};
}

Replacement lowerKeepAlive(KeepAliveOp, AbiCalls&) { return {}; }

// After MLIR's sparsifier, a sparse tensor is its arrays and then a struct of two arrays.
constexpr int64_t kLevelSizes = 0, kUsedSizes = 1;

/// Appends the kernel's arguments for one tensor. `types` are those of its remaining parameters.
void passTensor(AbiCalls& abi, Value tensor, bool written, TypeRange types,
                SmallVector<Value>& arguments) {
  const unsigned count = arrayCount(tensor.getType());
  const SmallVector<Value> sizes = levelSizes(abi, tensor);
  SmallVector<Value> arrays;
  if (written) {
    const Value room = abi.room(arrayFields(abi, count));
    abi.callHere("spargoUnpack", {}, {tensor, room});
    arrays = abi.load(room, arrayFields(abi, count));
  } else {
    for (const int32_t array : llvm::seq<int32_t>(count))
      arrays.append(view(abi, tensor, array, 0));
  }
  if (!isSparse(tensor.getType())) {
    arguments.push_back(abi.memref(cast<MemRefType>(types[0]), arrays[0], sizes));
    return;
  }

  Value specifier = LLVM::ZeroOp::create(abi, types[count]);
  const auto set = [&](int64_t part, int64_t item, Value value) {
    specifier = LLVM::InsertValueOp::create(abi, specifier, value, ArrayRef{part, item});
  };
  for (const int64_t level : llvm::seq<int64_t>(std::ssize(sizes)))
    set(kLevelSizes, level, sizes[level]);
  for (const int64_t array : llvm::seq<int64_t>(count)) {
    const Value data = arrays[2 * array], used = arrays[2 * array + 1];
    arguments.push_back(abi.memref(cast<MemRefType>(types[array]), data, used));
    set(kUsedSizes, array, used);
  }
  arguments.push_back(specifier);
}

/// Makes a tensor from the first of a kernel's `results`, and drops those it has used.
Value adoptTensor(AbiCalls& abi, RankedTensorType type, ValueRange& results) {
  const auto dataOf = [&](Value array) -> Value {
    const Value address = memref::ExtractAlignedPointerAsIndexOp::create(abi, array);
    return LLVM::IntToPtrOp::create(abi, abi.pointerType(), abi.toC(address));
  };
  SmallVector<Value> sizes, arrays;
  if (isSparse(type)) {
    const unsigned count = arrayCount(type);
    const auto get = [&](int64_t part, int64_t item) -> Value {
      return LLVM::ExtractValueOp::create(abi, results[count], ArrayRef{part, item});
    };
    for (const int64_t level :
         llvm::seq<int64_t>(sparse_tensor::SparseTensorType(type).getLvlRank()))
      sizes.push_back(get(kLevelSizes, level));
    for (const int64_t array : llvm::seq<int64_t>(count))
      arrays.append({dataOf(results[array]), get(kUsedSizes, array)});
    results = results.drop_front(count + 1);
  } else {
    Value count = arith::ConstantIndexOp::create(abi, 1);
    for (const int64_t dimension : llvm::seq(type.getRank())) {
      sizes.push_back(memref::DimOp::create(abi, results[0], dimension));
      count = arith::MulIOp::create(abi, count, sizes.back());
    }
    arrays = {dataOf(results[0]), count};
    results = results.drop_front();
  }
  return abi.callHere("spargoAdopt", type,
                      {abi.typeOf(type), abi.onStack(sizes), abi.onStack(arrays)});
}

Replacement lowerHostCall(HostCallOp op, AbiCalls& abi) {
  auto kernel = cast<func::FuncOp>(abi.lookup(op.getCallee()));
  const Value mark = abi.callHere("spargoBeginHostKernel", abi.getI64Type(), {});
  SmallVector<Value> arguments = {op->getParentOfType<func::FuncOp>().getArgument(0)};
  for (OpOperand& operand : op->getOpOperands()) {
    if (isTensor(operand.get().getType()))
      passTensor(abi, operand.get(), op.consumes(operand),
                 kernel.getArgumentTypes().drop_front(arguments.size()), arguments);
    else
      arguments.push_back(operand.get());
  }

  ValueRange results = func::CallOp::create(abi, kernel, arguments).getResults();
  Replacement replacement;
  for (const Type type : op.getResultTypes()) {
    if (const auto tensor = dyn_cast<RankedTensorType>(type)) {
      replacement.push_back(adoptTensor(abi, tensor, results));
    } else {
      replacement.push_back(results.front());
      results = results.drop_front();
    }
  }
  abi.call("spargoEndHostKernel", {}, mark);
  return replacement;
}

Replacement lowerCheckSize(CheckSizeOp op, AbiCalls& abi) {
  abi.require(arith::CmpIOp::create(abi, arith::CmpIPredicate::eq, op.getLeft(), op.getRight()),
              (op.getLeftName() + " is {}, but " + op.getRightName() + " is {}").str(),
              op->getOperands());
  return {};
}

Replacement lowerCheckIndex(CheckIndexOp op, AbiCalls& abi) {
  abi.require(arith::CmpIOp::create(abi, arith::CmpIPredicate::ult, op.getIndex(), op.getSize()),
              "index {} is out of range for a dimension of size {}", op->getOperands());
  return {};
}

Replacement lowerAssert(cf::AssertOp op, AbiCalls& abi) {
  abi.require(op.getArg(), op.getMsg());
  return {};
}

}  // namespace

void addHostLowerings(Lowerings& lowerings) {
  lowerings.add(lowerView);
  lowerings.add(lowerUpdate);
  lowerings.add(lowerSparseInsert);
  lowerings.add(lowerKeepAlive);
  lowerings.add(lowerHostCall);
  lowerings.add(lowerCheckSize);
  lowerings.add(lowerCheckIndex);
  lowerings.add(lowerAssert);
}

}  // namespace spargo::compiler
