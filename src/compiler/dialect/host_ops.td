#ifndef SPARGO_HOST_OPS_TD
#define SPARGO_HOST_OPS_TD

include "compiler/dialect/runtime_op.td"
include "mlir/IR/SymbolInterfaces.td"

def Spargo_HostCallOp
    : Spargo_Op<"host_call", [Spargo_ConsumingOp, Spargo_PlacedOp,
                              DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on the host copies of its operands";
  let description = [{
    The callee works on tensors until the stage `sparsify`, and on their arrays after it. It may
    write the operands whose numbers are in `written`. `reason` says why it is not on the device,
    and is empty for printing, which has no row in `spargo explain`.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs,
                       DenseI32ArrayAttr:$written, StrAttr:$reason);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $callee `(` $inputs `)` `writes` $written `because` $reason attr-dict
    `:` functional-type($inputs, $outputs)
  }];
  let extraClassDeclaration = [{
    bool consumes(::mlir::OpOperand& operand) {
      return ::llvm::is_contained(getWritten(), static_cast<int>(operand.getOperandNumber()));
    }
    ::llvm::SmallVector<::llvm::StringRef> getKinds() {
      return ::llvm::SmallVector<::llvm::StringRef>(getReason().empty() ? 0 : 1, "generated");
    }
    bool runsOnHost() { return true; }
    ::llvm::StringRef getPlaceReason() { return getReason(); }
  }];
}

def Spargo_ViewOp : Spargo_Op<"view"> {
  let summary = "One of a tensor's arrays, on the host";
  let description = [{
    A dense tensor has one array, of its own shape, which may only be read. Those of a sparse tensor
    are numbered as in MLIR's storage layout, and its later uses see what is written to a `writable`
    one. The view lasts as long as the tensor does, or to the end of the run if `pinned`.
  }];
  let arguments = (ins AnyRankedTensor:$source, I32Attr:$array, UnitAttr:$writable,
                       UnitAttr:$pinned);
  let results = (outs AnyMemRef:$view);
  let assemblyFormat = "$source `[` $array `]` attr-dict `:` type($source) `as` type($view)";
}

def Spargo_UpdateOp
    : Spargo_Op<"update", [AllTypesMatch<["source", "result"]>, Spargo_ConsumingOp]> {
  let summary = "A dense tensor that host code is about to change";
  let description = [{
    The result is the source with whatever is written to the view before the result's first use.
  }];
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result, AnyMemRef:$view);
  let assemblyFormat = "$source attr-dict `:` type($source) `as` type($view)";
  let extraClassDeclaration = "bool consumes(::mlir::OpOperand&) { return true; }";
}

def Spargo_KeepAliveOp : Spargo_Op<"keep_alive"> {
  let summary = "A use of a tensor that does nothing";
  let description = "It stands after the last use of a memref that views the tensor's storage.";
  let arguments = (ins AnyRankedTensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

#endif
