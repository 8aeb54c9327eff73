#ifndef SPARGO_FUSED_OPS_TD
#define SPARGO_FUSED_OPS_TD

include "compiler/dialect/base.td"
include "compiler/dialect/interfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Spargo_FusedProductOp
    : Spargo_Op<"fused_product", [AllTypesMatch<["out", "result"]>, AttrSizedOperandSegments,
                                  NoMemoryEffect, Spargo_ConsumingOp, Spargo_PlacedOp,
                                  Spargo_ProductOp]> {
  let summary = "SpMV or SpMM with an epilogue, in f32 or f64";
  let description = [{
    `alpha * a * b + beta * out + bias + bias_vector`, under a relu if asked. `bias_vector` lies along
    `bias_dimension` of `out`. An SpMV with `dot_with` also gives its result's dot product with that.
  }];
  let arguments = (ins Spargo_SparseMatrix:$a, AnyRankedTensor:$b, AnyRankedTensor:$out,
                       Optional<AnyFloat>:$alpha, Optional<AnyFloat>:$beta, Optional<AnyFloat>:$bias,
                       Optional<Spargo_DenseVector>:$bias_vector,
                       Optional<Spargo_DenseVector>:$dot_with, UnitAttr:$transpose_a,
                       UnitAttr:$transpose_b, UnitAttr:$transpose_out, I32Attr:$bias_dimension,
                       UnitAttr:$relu);
  let results = (outs AnyRankedTensor:$result, Optional<0DTensorOf<[AnyFloat]>>:$dot);
  let assemblyFormat = [{
    `ins` `(` $a `,` $b `)` `outs` `(` $out `)` (`alpha` `(` $alpha^ `)`)? (`beta` `(` $beta^ `)`)?
    (`bias` `(` $bias^ `)`)? (`bias_vector` `(` $bias_vector^ `)`)? (`dot_with` `(` $dot_with^ `)`)?
    attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    bool getConjugateA() { return false; }
    bool getConjugateB() { return false; }
    bool consumes(::mlir::OpOperand& operand) { return &operand == &getOutMutable(); }
    ::llvm::StringRef getKindName() { return getOut().getType().getRank() == 1 ? "spmv" : "spmm"; }
    ::llvm::StringRef getPlaceReason() {
      return getDotWith() ? "with the dot product after it" : "with the elementwise ops after it";
    }
  }];
}

def Spargo_AttentionOp : Spargo_Op<"attention", [AllTypesMatch<["out", "result"]>, NoMemoryEffect,
                                                 Spargo_ConsumingOp]> {
  let summary = "SDDMM, a normalisation of each row and SpMM, in one pass";
  let description = [{
    The scores are `scale * a * b` at the entries of the mask, times its values if `scale_by_mask`.
    Each row of them goes through a softmax, or is divided by its sum, and then multiplies `values`.
    `out` gives the result its buffer and is not read.
  }];
  let arguments = (ins Spargo_SparseMatrix:$mask, Spargo_DenseMatrix:$a, Spargo_DenseMatrix:$b,
                       Spargo_DenseMatrix:$values, Spargo_DenseMatrix:$out,
                       AnyTypeOf<[F32, F64]>:$scale, UnitAttr:$softmax, UnitAttr:$scale_by_mask,
                       UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$transpose_values);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    bool consumes(::mlir::OpOperand& operand) { return &operand == &getOutMutable(); }
  }];
}

#endif
