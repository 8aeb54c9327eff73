#ifndef SPARGO_RUNTIME_OP_TD
#define SPARGO_RUNTIME_OP_TD

include "compiler/dialect/base.td"
include "compiler/dialect/interfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Spargo_Quoted<list<string> words> {
  string braces = "{" # !interleave(!foreach(word, words, "\"" # word # "\""), ", ") # "}";
}

// An op that the runtime carries out. Its operands and attributes go, by name, to the entry of the
// same name in runtime/abi/operations.cpp. It fails on sizes that do not fit, so it is not
// speculatable. docs/adding-an-operation.md has an example.
class Spargo_RuntimeOp<string mnemonic, list<Trait> traits = []>
    : Spargo_Op<mnemonic, traits # [NoMemoryEffect, Spargo_RuntimeInterface]> {
  // The operands whose buffers the op may take over. If there is one, the first result has its sizes.
  list<string> consumed = [];
  // The body of a method that returns the types of the results. It may run before the operands'
  // types are verified. A program may declare other types of the same shapes.
  code resultTypes = ?;
  // The op's rows in `spargo explain`, and the body of a method that returns their remark.
  list<string> kinds = [];
  code remark = "return {};";
  code moreDeclarations = "";

  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::llvm::StringRef> getOperandNames() { return }] # Spargo_Quoted<
        !foreach(i, !filter(j, !range(!size(arguments)),
                            !isa<TypeConstraint>(!getdagarg<Constraint>(arguments, j))),
                 !getdagname(arguments, i))>.braces # [{; }
    bool consumes(::mlir::OpOperand& operand) {
      return isOperandNamed(operand, }] # Spargo_Quoted<consumed>.braces # [{);
    }
    ::llvm::SmallVector<::mlir::Type> inferResultTypes() { }] # resultTypes # [{ }
    ::llvm::SmallVector<::llvm::StringRef> getKinds() { return }] # Spargo_Quoted<kinds>.braces # [{; }
    ::llvm::StringRef getPlaceReason() { }] # remark # [{ }
  }] # moreDeclarations;
}

#endif
