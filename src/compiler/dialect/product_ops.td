#ifndef SPARGO_PRODUCT_OPS_TD
#define SPARGO_PRODUCT_OPS_TD

include "compiler/dialect/runtime_op.td"

class Spargo_OptionalOperands<list<string> names> {
  string format = !interleave(
      !foreach(name, names, "(`" # name # "` `(` $" # name # "^ `:` type($" # name # ") `)`)?"), " ");
}

// alpha * a * b + beta * out. The factors are converted to the element type of `out`, and
// `transpose_out` says that `out` holds the transpose of the product. Each number is 1 unless given:
//
//   scale_a, scale_b  multiply a factor's elements, in its own type, before any conjugate
//   scale_terms       multiplies each product of two elements, so it can keep a sum in range
//   alpha             multiplies each finished sum
//   beta              multiplies `out`; where it is 0, the values of `out` are never read
//   scale_out         multiplies `out` and always reads it, so that 0 times NaN is NaN
class Spargo_Product<string mnemonic, Type left, Type right, Type destination,
                     dag more = (ins), string leadingFormat = "", string trailingFormat = "">
    : Spargo_RuntimeOp<mnemonic, [AllTypesMatch<["out", "result"]>, AttrSizedOperandSegments,
                                  Spargo_ProductOp]> {
  let arguments = !con((ins left:$a, right:$b, destination:$out,
                            Optional<Spargo_Number>:$scale_a, Optional<Spargo_Number>:$scale_b,
                            Optional<Spargo_Number>:$scale_terms, Optional<Spargo_Number>:$scale_out,
                            Optional<Spargo_Number>:$alpha, Optional<Spargo_Number>:$beta,
                            UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$transpose_out,
                            UnitAttr:$conjugate_a, UnitAttr:$conjugate_b), more);
  let results = (outs AnyRankedTensor:$result);
  let consumed = ["out"];
  let resultTypes = "return {getOut().getType()};";
  let kinds = [mnemonic];
  let moreDeclarations = "bool hasEpilogue() { return false; }";
  let assemblyFormat = leadingFormat # [{
    `ins` `(` $a `,` $b `:` type($a) `,` type($b) `)` `outs` `(` $out `:` type($out) `)`
  }] # Spargo_OptionalOperands<["scale_a", "scale_b", "scale_terms", "scale_out", "alpha",
                                "beta"]>.format # trailingFormat # " attr-dict";
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::Value":$a, "::mlir::Value":$b, "::mlir::Value":$out), [{
      $_state.addOperands({a, b, out});
      $_state.addTypes(out.getType());
      $_state.getOrAddProperties<Properties>().operandSegmentSizes = {1, 1, 1};
    }]>,
  ];
  let hasVerifier = 1;
}

// A product in f32 or f64 may go on to add `bias`, to add `bias_vector` along `bias_dimension` of
// `out`, and to apply a relu.
class Spargo_ProductWithEpilogue<string mnemonic, Type dense, dag more = (ins), string format = "">
    : Spargo_Product<mnemonic, Spargo_SparseMatrix, dense, dense,
                     !con((ins Optional<Spargo_Number>:$bias,
                               Optional<Spargo_DenseVector>:$bias_vector,
                               OptionalAttr<I32Attr>:$bias_dimension, UnitAttr:$relu), more),
                     "", Spargo_OptionalOperands<["bias", "bias_vector"]>.format # format> {
  let moreDeclarations = [{
    bool hasEpilogue() { return getBias() || getBiasVector() || getRelu() || (*this)->getNumResults() > 1; }
  }];
  let remark = [{
    if ((*this)->getNumResults() > 1)
      return "with the dot product after it";
    return hasEpilogue() ? "with the elementwise ops after it" : "";
  }];
}

def Spargo_SpmvOp : Spargo_ProductWithEpilogue<
    "spmv", Spargo_DenseVector, (ins Optional<Spargo_DenseVector>:$dot_with),
    "(`dot_with` `(` $dot_with^ `:` type($dot_with) `->` type($dot) `)`)?"> {
  let summary = "Sparse matrix times dense vector";
  let description = [{
    `alpha * a * b + beta * out`. With `dot_with` it also gives its result's dot product with that.
    Examples: test/lit/dialect/ops.mlir.
  }];
  let results = (outs AnyRankedTensor:$result, Optional<0DTensorOf<[F32, F64]>>:$dot);
  let resultTypes = [{
    const ::mlir::RankedTensorType out = getOut().getType();
    if (!getDotWith())
      return {out};
    return {out, ::mlir::RankedTensorType::get({}, out.getElementType())};
  }];
}

def Spargo_SpmmOp : Spargo_ProductWithEpilogue<"spmm", Spargo_DenseMatrix> {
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
    under `add`, and `alpha * (a * b)` times `scale_out * out` under `scale`, which takes no beta.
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
                     Spargo_SparseMatrix> {
  let summary = "A sparse product at the stored entries of a mask";
  let description = [{
    `alpha * (a * b)` times the mask `scale_out * out`, at the entries that both store. It takes no beta.
  }];
  let kinds = ["spgemm"];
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

def Spargo_AttentionOp
    : Spargo_RuntimeOp<"attention", [AllTypesMatch<["out", "result"]>, AttrSizedOperandSegments]> {
  let summary = "SDDMM, a normalisation of each row and SpMM, in one pass";
  let description = [{
    A score is `alpha * ((scale_a * a) * b)` at an entry of the mask, then times the entry's value
    if `scale_by_mask`, then times `scale`, or over it if `divides`. `weighting` makes weights of the
    scores, times the entry's value if `weigh_by_mask`. Each row of weights is divided by its sum,
    and multiplies `values`. `out` gives the result its buffer and is not read.
  }];
  let arguments = (ins Spargo_SparseMatrix:$mask, Spargo_DenseMatrix:$a, Spargo_DenseMatrix:$b,
                       Spargo_DenseMatrix:$values, Spargo_DenseMatrix:$out,
                       Optional<AnyFloat>:$scale_a, Optional<AnyFloat>:$alpha,
                       Optional<AnyFloat>:$scale, Spargo_Weighting:$weighting, UnitAttr:$divides,
                       UnitAttr:$scale_by_mask, UnitAttr:$transpose_a, UnitAttr:$transpose_b,
                       UnitAttr:$transpose_values, UnitAttr:$weigh_by_mask);
  let results = (outs AnyRankedTensor:$result);
  let consumed = ["out"];
  let resultTypes = "return {getOut().getType()};";
  let assemblyFormat = [{
    $weighting `ins` `(` $mask `,` $a `,` $b `,` $values `:` type($mask) `,` type($a) `,` type($b) `,`
    type($values) `)` `outs` `(` $out `:` type($out) `)`
  }] # Spargo_OptionalOperands<["scale_a", "alpha", "scale"]>.format # " attr-dict";
  let kinds = ["sddmm", "spmm"];
  let remark = [{ return "one kernel does the SDDMM, the normalisation and the SpMM"; }];
}

#endif
