#include "compiler/dialect/kernel_recipe.h"
#include "compiler/generate/names.h"
#include "compiler/lower/lowerings.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Value addressOrNull(AbiCalls& abi, Operation* user, StringRef symbol) {
  if (!user->getParentOfType<ModuleOp>().lookupSymbol(symbol))
    return abi.null();
  return LLVM::AddressOfOp::create(abi, abi.pointerType(), symbol);
}

/// Room for all of the kernel's words, with the program's in their places.
Value wordsOnStack(AbiCalls& abi, LaunchOp op, int count) {
  const Type i64 = abi.getI64Type();
  const Value words = abi.room(LLVM::LLVMArrayType::get(i64, count));
  const auto put = [&](int place, Value word) {
    LLVM::StoreOp::create(
        abi, word, LLVM::GEPOp::create(abi, abi.pointerType(), i64, words, LLVM::GEPArg(place)));
  };
  put(kSpargoPointsWord, op.getWords()[0]);
  put(kSpargoItemsWord, op.getWords()[1]);
  for (const Value word : llvm::reverse(op.getWords().drop_front(2)))
    put(--count, word);
  return words;
}

Replacement lowerLaunch(LaunchOp op, AbiCalls& abi) {
  const SpargoKernel recipe = *unpackRecipe(op.getRecipe());
  const Value code = abi.onStack({addressOrNull(abi, op, kDeviceCodeName),
                                  addressOrNull(abi, op, hostName(workName(recipe.number))),
                                  addressOrNull(abi, op, hostName(foldName(recipe.number)))});
  SmallVector<Value> slots(op.getInputs());
  slots.append(op.getNumResults(), abi.null());
  const Value tensors = abi.onStack(slots);
  abi.callHere("spargoLaunch", {},
               {abi.bytes({reinterpret_cast<const char*>(&recipe), sizeof(recipe)}), code, tensors,
                wordsOnStack(abi, op, recipe.wordCount)});

  SmallVector<Type> types(op.getInputs().getTypes());
  llvm::append_range(types, op.getResultTypes());
  return Replacement(ArrayRef<Value>(abi.load(tensors, types)).take_back(op.getNumResults()));
}

Replacement lowerMergePatterns(MergePatternsOp op, AbiCalls& abi) {
  const int flags = (op.getIntersect() ? kSpargoIntersect : 0) |
                    (op.getTransposeLeft() ? kSpargoTransposeLeft : 0) |
                    (op.getTransposeRight() ? kSpargoTransposeRight : 0);
  return {abi.callHere("spargoMergePatterns", op.getType(),
                       {op.getLeft(), op.getRight(), abi.i32(flags), abi.typeOf(op.getType())})};
}

Replacement lowerAttention(AttentionOp op, AbiCalls& abi) {
  const int flags =
      (op.getSoftmax() ? kSpargoSoftmax : 0) | (op.getScaleByMask() ? kSpargoScaleByMask : 0) |
      (op.getTransposeA() ? kSpargoTransposeA : 0) | (op.getTransposeB() ? kSpargoTransposeB : 0) |
      (op.getTransposeValues() ? kSpargoTransposeValues : 0);
  Value scale = op.getScale();
  if (!scale.getType().isF64())
    scale = arith::ExtFOp::create(abi, abi.getF64Type(), scale);
  return {abi.callHere(
      "spargoAttention", op.getType(),
      {op.getMask(), op.getA(), op.getB(), op.getValues(), op.getOut(), scale, abi.i32(flags)})};
}

}  // namespace

void addKernelLowerings(Lowerings& lowerings) {
  lowerings.add(lowerAttention);
  lowerings.add(lowerLaunch);
  lowerings.add(lowerMergePatterns);
}

}  // namespace spargo::compiler
