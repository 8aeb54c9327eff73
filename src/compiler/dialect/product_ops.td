#ifndef SPARGO_PRODUCT_OPS_TD
#define SPARGO_PRODUCT_OPS_TD

include "compiler/dialect/base.td"
include "compiler/dialect/interfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// alpha * a * b + beta * out, where alpha and beta are 1 unless given. The factors are converted to
// the element type of `out`, and with beta = 0 its values are never read. `transpose_out` says that
// `out` holds the transpose of the product. A product fails on shapes that do not fit, so it is
// not speculatable.
class Spargo_Product<string mnemonic, Type left, Type right, Type destination,
                     dag choices = (ins), string choiceFormat = "", string kind = mnemonic>
    : Spargo_Op<mnemonic, [AllTypesMatch<["out", "result"]>, AttrSizedOperandSegments,
                           DestinationStyleOpInterface, NoMemoryEffect, Spargo_ConsumingOp,
                           Spargo_PlacedOp, Spargo_ProductOp]> {
  let arguments = !con((ins left:$a, right:$b, destination:$out,
                            Optional<Spargo_Number>:$alpha, Optional<Spargo_Number>:$beta,
                            UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$transpose_out,
                            UnitAttr:$conjugate_a, UnitAttr:$conjugate_b), choices);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = choiceFormat # [{
    `ins` `(` $a `,` $b `:` type($a) `,` type($b) `)` `outs` `(` $out `:` type($out) `)`
    (`alpha` `(` $alpha^ `:` type($alpha) `)`)? (`beta` `(` $beta^ `:` type($beta) `)`)? attr-dict
  }];
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::Value":$a, "::mlir::Value":$b, "::mlir::Value":$out), [{
      $_state.addOperands({a, b, out});
      $_state.addTypes(out.getType());
      $_state.getOrAddProperties<Properties>().operandSegmentSizes = {1, 1, 1, 0, 0};
    }]>,
  ];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutMutable(); }
    bool consumes(::mlir::OpOperand& operand) { return &operand == &getOutMutable(); }
    ::llvm::StringRef getKindName() { return "}] # kind # [{"; }
  }];
  let hasVerifier = 1;
}

def Spargo_SpmvOp
    : Spargo_Product<"spmv", Spargo_SparseMatrix, Spargo_DenseVector, Spargo_DenseVector> {
  let summary = "Sparse matrix times dense vector";
  let description = "`alpha * a * b + beta * out`. Examples: test/lit/dialect/ops.mlir.";
}

def Spargo_SpmmOp
    : Spargo_Product<"spmm", Spargo_SparseMatrix, Spargo_DenseMatrix, Spargo_DenseMatrix> {
  let summary = "Sparse matrix times dense matrix";
  let description = [{
    `alpha * a * b + beta * out`. Dense times sparse is the same op with everything transposed.
  }];
}

def Spargo_SddmmOp
    : Spargo_Product<"sddmm", Spargo_DenseMatrix, Spargo_DenseMatrix, Spargo_SparseMatrix,
                     (ins DefaultValuedAttr<Spargo_Sampling, "SamplingKind::Add">:$sampling),
                     "$sampling"> {
  let summary = "A dense product at the stored entries of a mask";
  let description = [{
    The result shares the pattern of the mask `out`. Its values are `alpha * (a * b) + beta * out`
    under `add`, and `alpha * (a * b)` times those of `out` under `scale`, which takes no beta.
  }];
}

def Spargo_SpgemmOp
    : Spargo_Product<"spgemm", Spargo_SparseMatrix, Spargo_SparseMatrix, Spargo_Matrix,
                     (ins OptionalAttr<Spargo_Algorithm>:$algorithm,
                          OptionalAttr<F32Attr>:$chunk_fraction),
                     "(`using` $algorithm^)?"> {
  let summary = "Sparse matrix times sparse matrix";
  let description = [{
    `alpha * a * b + beta * out`. A sparse result stores the entries of both terms, or with
    beta = 0 those of the product alone. `algorithm` and `chunk_fraction` steer the vendor's path.
  }];
}

def Spargo_MaskedSpgemmOp
    : Spargo_Product<"masked_spgemm", Spargo_SparseMatrix, Spargo_SparseMatrix,
                     Spargo_SparseMatrix, (ins), "", "spgemm"> {
  let summary = "A sparse product at the stored entries of a mask";
  let description = [{
    `alpha * (a * b)` times the mask `out`, at the entries that both store. It takes no beta.
  }];
}

def Spargo_Spmm24Op
    : Spargo_Product<"spmm24", Spargo_Matrix, Spargo_DenseMatrix, Spargo_DenseMatrix,
                     (ins DefaultValuedAttr<Spargo_Pruning, "PruningKind::None">:$pruning),
                     "$pruning"> {
  let summary = "2:4 structured matrix times dense matrix";
  let description = [{
    `alpha * a * b + beta * out`, where `a` is dense or stored as `structured[2, 4]`. More than two
    nonzeros in a group of four are an error under `none`; otherwise the two largest are kept.
  }];
}

def Spargo_GemmOp
    : Spargo_Product<"gemm", Spargo_DenseMatrix, Spargo_DenseMatrix, Spargo_DenseMatrix> {
  let summary = "Dense matrix times dense matrix";
  let description = "`alpha * a * b + beta * out`.";
}

#endif
