#include <vector>

#include "compiler/abi_types.h"
#include "compiler/lower/lowerings.h"
#include "compiler/lower/runtime_calls.h"
#include "compiler/lower/signs.h"
#include "support/api_types.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

void addSignature(func::FuncOp function) {
  std::vector<SpargoSlot> slots;
  for (const BlockArgument parameter : function.getArguments().drop_front()) {
    SpargoSlot& slot =
        slots.emplace_back(SpargoSlot{kSpargoParameter, abiType(parameter.getType())});
    // Without word from the body, each size is in a class of its own.
    for (auto [dimension, size] : llvm::enumerate(slot.impliedSizes))
      size = std::numeric_limits<int64_t>::min() + slots.size() * kSpargoMaxRank + dimension;
    if (const auto implied = function.getArgAttrOfType<DenseI64ArrayAttr>(parameter.getArgNumber(),
                                                                          kImpliedSizesAttr))
      llvm::copy(implied.asArrayRef().take_front(kSpargoMaxRank), slot.impliedSizes);
  }
  for (const auto [number, result] : llvm::enumerate(function.getResultTypes())) {
    SpargoType& type = slots.emplace_back(SpargoSlot{kSpargoResult, abiType(result)}).type;
    if (function.getResultAttr(number, kUnsignedAttr) ||
        getElementTypeOrSelf(result).isUnsignedInteger())
      type.element = api::publicType(static_cast<ElementType>(type.element), {}, "", true).element;
  }
  slots.push_back({kSpargoEnd});
  defineBytes(function->getParentOfType<ModuleOp>(), (kSignaturePrefix + function.getName()).str(),
              {reinterpret_cast<const char*>(slots.data()), slots.size() * sizeof(SpargoSlot)},
              /*exported=*/true);
}

}  // namespace

void addEntryPoint(func::FuncOp function, int transfer, ArrayRef<StringRef> imports) {
  const ArrayRef<Type> parameters = function.getArgumentTypes().drop_front();
  if (!llvm::all_of(llvm::concat<const Type>(parameters, function.getResultTypes()),
                    [](Type type) { return whyNoAbiType(type).empty(); }))
    return;
  addSignature(function);
  function.setPrivate();

  OpBuilder builder(function);
  const Type pointer = LLVM::LLVMPointerType::get(builder.getContext());
  auto entry =
      func::FuncOp::create(builder, function.getLoc(), (kEntryPrefix + function.getName()).str(),
                           builder.getFunctionType({pointer, pointer}, {}));
  builder.setInsertionPointToStart(entry.addEntryBlock());
  AbiCalls abi(func::ReturnOp::create(builder, function.getLoc()));
  fillImports(abi, imports);
  if (transfer != 0)
    abi.call("spargoPreferTransfer", {}, abi.i32(transfer));

  const SmallVector<Value> slots =
      abi.load(entry.getArgument(1),
               SmallVector<Type>(parameters.size() + function.getNumResults(), pointer));
  SmallVector<Value> arguments = {entry.getArgument(0)};
  for (const auto [slot, type] : llvm::zip(slots, parameters))
    arguments.push_back(abi.load(slot, type).front());
  auto call = func::CallOp::create(abi, function, arguments);
  for (const auto [slot, result] :
       llvm::zip(llvm::drop_begin(slots, parameters.size()), call.getResults()))
    LLVM::StoreOp::create(abi, abi.toC(result), slot);
}

}  // namespace spargo::compiler
