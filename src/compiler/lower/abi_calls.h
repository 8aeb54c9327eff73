#pragma once

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace spargo::compiler {

/// Marks the functions whose first parameter is the execution.
inline constexpr llvm::StringLiteral kExecutesAttr = "spargo.executes";

/// Builds the calls of spargo/abi.h that stand for one op.
///
/// Wherever it takes a value, a tensor stands for its handle, an index for an int64_t, and a
/// complex number for the pair of its parts.
class AbiCalls : public mlir::ImplicitLocOpBuilder {
public:
  /// Builds before `op`, in a function whose first parameter each `call` passes on: the execution.
  /// Without `symbols`, which must know all the module's, finding each takes a search of the
  /// module.
  explicit AbiCalls(mlir::Operation* op, mlir::SymbolTable* symbols = nullptr);

  /// Calls `name(execution, arguments...)`, and declares it if need be. A null `result` is void.
  mlir::Value call(llvm::StringRef name, mlir::Type result, mlir::ValueRange arguments);
  /// The same for a function that can fail, whose error then has the op's location.
  mlir::Value callHere(llvm::StringRef name, mlir::Type result, mlir::ValueRange arguments);
  /// Tells the runtime that the op starts.
  void enter();
  /// The module's symbol of this name, or null.
  mlir::Operation* lookup(llvm::StringRef name);
  /// A function from outside the module.
  mlir::LLVM::LLVMFuncOp declare(llvm::StringRef name, mlir::LLVM::LLVMFunctionType type);
  /// Unless `condition` holds, fails with the message, whose "{}" are the numbers (two at most).
  void require(mlir::Value condition, llvm::StringRef message, mlir::ValueRange numbers = {});

  mlir::Type pointerType();
  mlir::Value i32(int32_t value);
  mlir::Value i64(int64_t value);
  mlir::Value null();
  /// Pointers to constants: bytes aligned to 16, a C string, a SpargoType.
  mlir::Value bytes(llvm::StringRef data);
  mlir::Value string(llvm::StringRef text);
  mlir::Value typeOf(mlir::Type type);

  /// Room on the stack for a C struct of these fields, and the same filled with values.
  mlir::Value room(mlir::TypeRange fields);
  mlir::Value onStack(mlir::ValueRange fields);
  /// Reads back what `room(fields)` holds.
  llvm::SmallVector<mlir::Value> load(mlir::Value address, mlir::TypeRange fields);
  /// Puts the fields on the stack, with room for tensors after them. `fill` gets the address, and
  /// the results are then read back.
  llvm::SmallVector<mlir::Value, 1> withResultsAfter(mlir::ValueRange fields,
                                                     mlir::TypeRange results,
                                                     llvm::function_ref<void(mlir::Value)> fill);

  /// A tensor's size in one dimension, as an index.
  mlir::Value size(mlir::Value tensor, int64_t dimension);
  /// A row-major memref over `data`, with one size a dimension.
  mlir::Value memref(mlir::MemRefType type, mlir::Value data, mlir::ValueRange sizes);

  /// Between a value and the form it has in C.
  mlir::Type toC(mlir::Type type);
  mlir::Value toC(mlir::Value value);
  mlir::Value fromC(mlir::Value value, mlir::Type type);

private:
  void define(mlir::Operation* symbol);

  mlir::ModuleOp module_;
  mlir::SymbolTable* symbols_;
  mlir::Block* entry_;
  llvm::StringRef operation_;
};

/// Adds a constant global, aligned to 16.
mlir::LLVM::GlobalOp defineBytes(mlir::ModuleOp module, llvm::StringRef name, llvm::StringRef data,
                                 bool exported);

}  // namespace spargo::compiler
