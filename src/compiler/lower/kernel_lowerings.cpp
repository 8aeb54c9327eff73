#include "compiler/dialect/kernel_recipe.h"
#include "compiler/generate/names.h"
#include "compiler/lower/lowerings.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Value addressOrNull(AbiCalls& abi, StringRef symbol) {
  if (!abi.lookup(symbol))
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
  const Value code = abi.onStack({addressOrNull(abi, kDeviceCodeName),
                                  addressOrNull(abi, hostName(workName(recipe.number))),
                                  addressOrNull(abi, hostName(foldName(recipe.number)))});
  return abi.withResultsAfter(op.getInputs(), op.getResultTypes(), [&](Value tensors) {
    abi.callHere("spargoLaunch", {},
                 {abi.bytes({reinterpret_cast<const char*>(&recipe), sizeof(recipe)}), code,
                  tensors, wordsOnStack(abi, op, recipe.wordCount)});
  });
}

Replacement lowerRepeat(RepeatOp op, AbiCalls& abi) {
  return {abi.callHere("spargoRepeat", abi.getI64Type(),
                       {op.getGoing() ? Value(op.getGoing()) : abi.null(),
                        op.getLeft() ? Value(op.getLeft()) : abi.i64(0), abi.onStack(op.getState()),
                        abi.i64(std::ssize(op.getState()))})};
}

}  // namespace

void addKernelLowerings(Lowerings& lowerings) {
  lowerings.add(lowerLaunch);
  lowerings.add(lowerRepeat);
}

}  // namespace spargo::compiler
