#include "compiler/lower/lowerings.h"
#include "spargo/abi.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

int64_t flagsOf(ProductOp op) {
  return (op.getTransposeA() ? kSpargoTransposeA : 0) |
         (op.getTransposeB() ? kSpargoTransposeB : 0) |
         (op.getTransposeOut() ? kSpargoTransposeOut : 0) |
         (op.getConjugateA() ? kSpargoConjugateA : 0) |
         (op.getConjugateB() ? kSpargoConjugateB : 0) |
         (op->getParentOfType<LoopLikeOpInterface>() ? kSpargoRepeated : 0);
}

/// Calls `name` with a SpargoProduct and then the choices.
Replacement callProduct(AbiCalls& abi, StringRef name, ProductOp op, ValueRange choices = {}) {
  const auto addressOf = [&](Value scale) { return scale ? abi.onStack(scale) : abi.null(); };
  SmallVector<Value> arguments = {
      abi.onStack({op.getA(), op.getB(), op.getOut(), addressOf(op.getAlpha()),
                   addressOf(op.getBeta()), abi.i64(flagsOf(op))})};
  llvm::append_range(arguments, choices);
  return {abi.callHere(name, op.getOut().getType(), arguments)};
}

Replacement lowerSpmv(SpmvOp op, AbiCalls& abi) { return callProduct(abi, "spargoSpmv", op); }

Replacement lowerSpmm(SpmmOp op, AbiCalls& abi) { return callProduct(abi, "spargoSpmm", op); }

Replacement lowerFusedProduct(FusedProductOp op, AbiCalls& abi) {
  const auto orNull = [&](Value tensor) { return tensor ? tensor : abi.null(); };
  const Value epilogue =
      abi.onStack({op.getBias() ? abi.onStack(op.getBias()) : abi.null(),
                   orNull(op.getBiasVector()), orNull(op.getDotWith()),
                   abi.i32(static_cast<int32_t>(op.getBiasDimension())), abi.i32(op.getRelu())});
  const Value dot = abi.room(abi.pointerType());
  Replacement results = callProduct(abi, "spargoFusedProduct", op, {epilogue, dot});
  if (op.getDot())
    results.push_back(abi.load(dot, op.getDot().getType()).front());
  return results;
}

Replacement lowerSddmm(SddmmOp op, AbiCalls& abi) {
  return callProduct(abi, "spargoSddmm", op, abi.i32(static_cast<int32_t>(op.getSampling())));
}

Replacement lowerSpgemm(SpgemmOp op, AbiCalls& abi) {
  const Value algorithm = abi.i32(op.getAlgorithm() ? static_cast<int32_t>(*op.getAlgorithm()) : 0);
  const Value fraction = LLVM::ConstantOp::create(abi, abi.getF32Type(),
                                                  op.getChunkFraction().value_or(APFloat(0.0F)));
  return callProduct(abi, "spargoSpgemm", op, {algorithm, fraction});
}

Replacement lowerMaskedSpgemm(MaskedSpgemmOp op, AbiCalls& abi) {
  return callProduct(abi, "spargoMaskedSpgemm", op);
}

Replacement lowerSpmm24(Spmm24Op op, AbiCalls& abi) {
  return callProduct(abi, "spargoSpmm24", op, abi.i32(static_cast<int32_t>(op.getPruning())));
}

Replacement lowerGemm(GemmOp op, AbiCalls& abi) { return callProduct(abi, "spargoGemm", op); }

}  // namespace

void addProductLowerings(Lowerings& lowerings) {
  lowerings.add(lowerSpmv);
  lowerings.add(lowerSpmm);
  lowerings.add(lowerFusedProduct);
  lowerings.add(lowerSddmm);
  lowerings.add(lowerSpgemm);
  lowerings.add(lowerMaskedSpgemm);
  lowerings.add(lowerSpmm24);
  lowerings.add(lowerGemm);
}

}  // namespace spargo::compiler
