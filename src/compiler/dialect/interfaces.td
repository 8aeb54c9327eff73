#ifndef SPARGO_INTERFACES_TD
#define SPARGO_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Spargo_Interface<string name, list<Interface> bases = []> : OpInterface<name, bases> {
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
  let description = "An op that may have rows in `spargo explain`.";
  let methods = [
    InterfaceMethod<"The kind of each row, such as `spmv` or `generated`.",
                    "::llvm::SmallVector<::llvm::StringRef>", "getKinds">,
    InterfaceMethod<"Whether the op runs on the host.", "bool", "runsOnHost", (ins), "",
                    "return false;">,
    InterfaceMethod<"Why the op runs on the host, or else a remark, which may be empty.",
                    "::llvm::StringRef", "getPlaceReason", (ins), "", "return {};">,
  ];
}

def Spargo_RuntimeInterface : Spargo_Interface<"RuntimeOp", [Spargo_ConsumingOp, Spargo_PlacedOp]> {
  let description = [{
    An op that is one call into the runtime's table of operations. Spargo_RuntimeOp implements it.
  }];
  let methods = [
    InterfaceMethod<"As the op's definition has them, in order.",
                    "::llvm::SmallVector<::llvm::StringRef>", "getOperandNames">,
    InterfaceMethod<"The values of the operand with this place among the names.",
                    "::mlir::OperandRange", "getODSOperands", (ins "unsigned":$place)>,
    InterfaceMethod<"What follows from the operands and attributes. The op need have no results yet.",
                    "::llvm::SmallVector<::mlir::Type>", "inferResultTypes">,
  ];
  let verify = "return verifyResultShapes($_op);";
  let verifyWithRegions = 1;  // So that it comes after the op's own verifier.
}

def Spargo_ProductOp : Spargo_Interface<"ProductOp"> {
  let description = "What all products share. product_ops.td says what each part means.";
  defvar tensor = "::mlir::TypedValue<::mlir::RankedTensorType>";
  defvar scalars = ["ScaleA", "ScaleB", "ScaleTerms", "ScaleOut", "Alpha", "Beta"];
  defvar flags = ["TransposeA", "TransposeB", "TransposeOut", "ConjugateA", "ConjugateB"];
  let methods = !listconcat(
    !foreach(name, ["A", "B", "Out"], InterfaceMethod<"", tensor, "get" # name>),
    !foreach(name, scalars, InterfaceMethod<"Null stands for 1.", "::mlir::Value", "get" # name>),
    !foreach(name, scalars,
             InterfaceMethod<"", "::mlir::MutableOperandRange", "get" # name # "Mutable">),
    !foreach(name, flags, InterfaceMethod<"", "bool", "get" # name>),
    [InterfaceMethod<"Whether it has a bias, a relu or a dot product.", "bool", "hasEpilogue">]);
  let extraClassDeclaration = [{
    /// Whether beta is the constant 0, so that the values of `out` are never read.
    bool overwritesOut();
  }];
}

#endif
