// A thin layer over OpBuilder in which kernels read like the loops that they are.
#pragma once

#include <cstdint>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace spargo::compiler {

class Emitter;
using Values = llvm::SmallVector<mlir::Value>;

/// An i64 in the kernel being built. Its operators emit ops, and take it for not negative.
struct Int {
  Emitter* emitter = nullptr;
  mlir::Value value;

  operator mlir::Value() const { return value; }
};

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Int constant(std::int64_t number);
  /// From an integer of any width, or an index.
  Int toInt(mlir::Value integer);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue, mlir::Value ifFalse);

  /// for (i = begin; i < end; i += step) carried = body(i, carried)
  Values loop(Int begin, Int end, Int step, mlir::ValueRange carried,
              llvm::function_ref<Values(Int, Values)> body);
  /// A loop of step 1 whose iterations touch no memory that another writes. It may be vectorised.
  Values independentLoop(Int count, mlir::ValueRange carried,
                         llvm::function_ref<Values(Int, Values)> body);
  Values loopWhile(mlir::ValueRange carried, llvm::function_ref<mlir::Value(Values)> condition,
                   llvm::function_ref<Values(Values)> body);
  Values branch(mlir::Value condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void when(mlir::Value condition, llvm::function_ref<void()> body);

  enum class Load {
    Plain,
    Constant,  ///< Nothing writes it while the kernel runs.
    Fresh,     ///< Another block may just have written it.
  };
  mlir::Value pointer(Int address, unsigned addressSpace);
  mlir::Value offsetBy(mlir::Value pointer, Int bytes);
  /// Element `index` of an array, in a tensor's layout.
  mlir::Value load(mlir::Type type, mlir::Value array, Int index, Load kind = Load::Plain);
  void store(mlir::Value value, mlir::Value array, Int index);

  /// A number as 64-bit words, one for each part of a complex number, and back.
  llvm::SmallVector<Int, 2> toWords(mlir::Value number);
  mlir::Value fromWords(mlir::Type type, llvm::ArrayRef<Int> words);

private:
  mlir::Value elementAddress(mlir::Type type, mlir::Value array, Int index);
};

/// How many words toWords gives.
inline unsigned wordCount(mlir::Type type) { return mlir::isa<mlir::ComplexType>(type) ? 2 : 1; }

template <typename Op>
Int emitBinary(Int left, Int right) {
  return {left.emitter, left.emitter->createOrFold<Op>(left.value, right.value)};
}

inline Int operator+(Int left, Int right) { return emitBinary<mlir::arith::AddIOp>(left, right); }
inline Int operator-(Int left, Int right) { return emitBinary<mlir::arith::SubIOp>(left, right); }
inline Int operator*(Int left, Int right) { return emitBinary<mlir::arith::MulIOp>(left, right); }
inline Int operator/(Int left, Int right) { return emitBinary<mlir::arith::DivUIOp>(left, right); }
inline Int operator+(Int left, std::int64_t right) { return left + left.emitter->constant(right); }
inline Int operator*(Int left, std::int64_t right) { return left * left.emitter->constant(right); }
inline Int operator/(Int left, std::int64_t right) { return left / left.emitter->constant(right); }
inline Int min(Int left, Int right) { return emitBinary<mlir::arith::MinUIOp>(left, right); }

/// Comparisons are signed.
mlir::Value less(Int left, Int right);
mlir::Value equal(Int left, Int right);

}  // namespace spargo::compiler
