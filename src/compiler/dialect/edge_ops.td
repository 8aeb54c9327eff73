#ifndef SPARGO_EDGE_OPS_TD
#define SPARGO_EDGE_OPS_TD

include "compiler/dialect/runtime_op.td"

// The message passing of graph networks, over a list of edges that may repeat and have any order.
// Features are nodes x heads x width, and a tensor over the edges is edges x heads, in the list's
// order. All are of one real type. Half-width sums are taken in f32.

defvar Spargo_Features = Spargo_Shaped<3, Neg<Spargo_IsSparse>, "dense features">;

def Spargo_GroupEdgesOp : Spargo_RuntimeOp<"group_edges"> {
  let summary = "Edges grouped by their rows, for the other ops here";
  let description = "Entry (row, e) of the CSR result holds the column of edge e.";
  let arguments = (ins Spargo_DenseVector:$rows, Spargo_DenseVector:$columns, I64:$row_count,
                       I64:$column_count);
  let results = (outs Spargo_Matrix:$result);
  let resultTypes = [{
    return {::mlir::RankedTensorType::get({::mlir::ShapedType::kDynamic, ::mlir::ShapedType::kDynamic},
                                          ::mlir::IntegerType::get(getContext(), 32))};
  }];
  let kinds = ["structure"];
}

def Spargo_EdgeSumOp : Spargo_RuntimeOp<"edge_sum", [AttrSizedOperandSegments]> {
  let summary = "For each row, the fold of its edges' weights times their columns' features";
  let description = [{
    A row without edges gives zero. A `gate` is the features, the result and perhaps the weights of
    an earlier minimum or maximum, and admits only the terms that attained it. With `reversed`,
    that one ran along the edges the other way.
  }];
  let arguments = (ins Spargo_SparseMatrix:$edges, Spargo_Features:$features, Spargo_Features:$out,
                       Optional<Spargo_DenseMatrix>:$weights, Variadic<AnyRankedTensor>:$gate,
                       Spargo_Fold:$fold, UnitAttr:$mean, UnitAttr:$reversed);
  let results = (outs Spargo_Features:$result);
  let consumed = ["out"];
  let resultTypes = "return {getOut().getType()};";
  let kinds = ["spmm"];
}

def Spargo_EdgeDotsOp : Spargo_RuntimeOp<"edge_dots"> {
  let summary = "For each edge and head, the dot product of its row's and its column's features";
  let arguments = (ins Spargo_SparseMatrix:$edges, Spargo_Features:$left, Spargo_Features:$right,
                       Spargo_DenseMatrix:$out, Variadic<AnyRankedTensor>:$gate);
  let results = (outs Spargo_DenseMatrix:$result);
  let consumed = ["out"];
  let resultTypes = "return {getOut().getType()};";
  let kinds = ["sddmm"];
}

// An edge scores `number` times the dot product of its row's query and its column's key. If
// `additive`, it scores the dot product of `vector` (1 x heads x width; by default ones) and the
// leaky relu, with the slope `number`, of their sum. `factors` multiply the normalised weights.
class Spargo_EdgeAttentionBase<string mnemonic, dag more>
    : Spargo_RuntimeOp<mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Spargo_SparseMatrix:$edges, Spargo_Features:$queries,
                            Spargo_Features:$keys, Spargo_Features:$values,
                            Optional<Spargo_Features>:$vector, Optional<Spargo_DenseMatrix>:$factors,
                            F64:$number, UnitAttr:$additive, Spargo_Features:$out,
                            Spargo_DenseMatrix:$log_sums), more);
  let kinds = ["sddmm", "spmm"];
}

def Spargo_EdgeAttentionOp : Spargo_EdgeAttentionBase<"edge_attention", (ins)> {
  let summary = "For each row, its columns' values weighted by the softmax of its edges' scores";
  let description = "The second result has each row's log-sum-exp, in at least f32.";
  let results = (outs Spargo_Features:$result, Spargo_DenseMatrix:$result_log_sums);
  let consumed = ["out", "log_sums"];
  let resultTypes = "return {getOut().getType(), getLogSums().getType()};";
}

def Spargo_EdgeAttentionGradientOp
    : Spargo_EdgeAttentionBase<"edge_attention_gradient",
          (ins Spargo_SparseMatrix:$reversed_edges, Spargo_Features:$gradient,
               Spargo_Features:$of_queries, Spargo_Features:$of_keys, Spargo_Features:$of_values)> {
  let summary = "The gradients of an edge_attention, whose weights it works out again";
  let description = "Those of the queries and keys lack the factor `vector`.";
  let results = (outs Spargo_Features:$queries_result, Spargo_Features:$keys_result,
                      Spargo_Features:$values_result);
  let consumed = ["of_queries", "of_keys", "of_values"];
  let resultTypes = "return {getOfQueries().getType(), getOfKeys().getType(), getOfValues().getType()};";
}

#endif
