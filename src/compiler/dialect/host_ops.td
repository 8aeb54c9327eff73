#ifndef SPARGO_HOST_OPS_TD
#define SPARGO_HOST_OPS_TD

include "compiler/dialect/base.td"
include "compiler/dialect/interfaces.td"
include "mlir/IR/SymbolInterfaces.td"

def Spargo_HostCallOp
    : Spargo_Op<"host_call", [Spargo_ConsumingOp, Spargo_PlacedOp,
                              DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on the host copies of its operands";
  let description = [{
    The callee works on tensors until the stage `sparsify`, and on their arrays after it. It may
    write the operands whose numbers are in `written`. `reason` says why it is not on the device.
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
    ::llvm::StringRef getKindName() { return "generated"; }
    bool runsOnHost() { return true; }
    ::llvm::StringRef getPlaceReason() { return getReason(); }
  }];
}

def Spargo_KeepAliveOp : Spargo_Op<"keep_alive"> {
  let summary = "A use of a tensor that does nothing";
  let description = "It stands after the last use of a memref that views the tensor's storage.";
  let arguments = (ins AnyRankedTensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

#endif
