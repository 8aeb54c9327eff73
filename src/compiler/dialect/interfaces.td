#ifndef SPARGO_INTERFACES_TD
#define SPARGO_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Spargo_Interface<string name> : OpInterface<name> {
  let cppNamespace = "::spargo::compiler";
}

def Spargo_ConsumingOp : Spargo_Interface<"ConsumingOp"> {
  let description = [{
    An op that takes over the reference of some tensor operands, so that it can work in their
    buffers. It borrows the others. The stage `own` retains a consumed tensor that has a later use.
  }];
  let methods = [
    InterfaceMethod<"Whether the op takes over this operand's reference.",
                    "bool", "consumes", (ins "::mlir::OpOperand&":$operand)>,
  ];
}

def Spargo_PlacedOp : Spargo_Interface<"PlacedOp"> {
  let description = "An op that has a row in `spargo explain`.";
  let methods = [
    InterfaceMethod<"The row's kind, such as `spmv` or `generated`.",
                    "::llvm::StringRef", "getKindName">,
    InterfaceMethod<"Whether the op runs on the host.", "bool", "runsOnHost", (ins), "",
                    "return false;">,
    InterfaceMethod<"Why the op runs on the host, or else a remark, which may be empty.",
                    "::llvm::StringRef", "getPlaceReason", (ins), "", "return {};">,
  ];
}

def Spargo_ProductOp : Spargo_Interface<"ProductOp"> {
  let description = "What all products share: alpha * a * b + beta * out.";
  let methods = [
    InterfaceMethod<"The left factor.", "::mlir::TypedValue<::mlir::RankedTensorType>", "getA">,
    InterfaceMethod<"The right factor.", "::mlir::TypedValue<::mlir::RankedTensorType>", "getB">,
    InterfaceMethod<"The destination, or the mask.",
                    "::mlir::TypedValue<::mlir::RankedTensorType>", "getOut">,
    InterfaceMethod<"Null stands for 1.", "::mlir::Value", "getAlpha">,
    InterfaceMethod<"Null stands for 1.", "::mlir::Value", "getBeta">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getAlphaMutable">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getBetaMutable">,
    InterfaceMethod<"", "bool", "getTransposeA">,
    InterfaceMethod<"", "bool", "getTransposeB">,
    InterfaceMethod<"", "bool", "getTransposeOut">,
    InterfaceMethod<"", "bool", "getConjugateA">,
    InterfaceMethod<"", "bool", "getConjugateB">,
  ];
  let extraClassDeclaration = [{
    /// Whether beta is the constant 0, so that the values of `out` are never read.
    bool overwritesOut();
  }];
}

#endif
