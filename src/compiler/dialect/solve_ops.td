#ifndef SPARGO_SOLVE_OPS_TD
#define SPARGO_SOLVE_OPS_TD

include "compiler/dialect/runtime_op.td"

def Spargo_RightHandSide : AnyTypeOf<[Spargo_DenseVector, Spargo_DenseMatrix],
                                     "a dense vector or matrix", "::mlir::RankedTensorType">;

def Spargo_TriangularSolveOp
    : Spargo_RuntimeOp<"triangular_solve",
                       [AllElementTypesMatch<["matrix", "rhs"]>, AllTypesMatch<["rhs", "result"]>]> {
  let summary = "The x of T x = rhs, where T is a triangle of a square sparse matrix";
  let description = [{
    T is the lower triangle, or with `upper` the upper one. No other entry is read, and with
    `unit_diagonal` not even the diagonal. `transpose` and `conjugate` then apply to T. The elements
    are f32, f64 or their complex types. A zero or missing pivot ends the run.
  }];
  let arguments = (ins Spargo_SparseMatrix:$matrix, Spargo_RightHandSide:$rhs, UnitAttr:$upper,
                       UnitAttr:$unit_diagonal, UnitAttr:$transpose, UnitAttr:$conjugate);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getRhs().getType()};";
  let kinds = ["solve"];
}

class Spargo_IncompleteOp<string mnemonic>
    : Spargo_RuntimeOp<mnemonic, [AllTypesMatch<["matrix", "result"]>]> {
  let arguments = (ins Spargo_SparseMatrix:$matrix);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getMatrix().getType()};";
  let kinds = ["decompose"];
}

def Spargo_Ilu0Op : Spargo_IncompleteOp<"ilu0"> {
  let summary = "The L and U whose product equals a square matrix at its stored entries";
  let description = [{
    The result has the matrix's pattern. L lies below the diagonal, without its own diagonal of
    ones, and U is the rest. A zero or missing pivot ends the run.
  }];
}

def Spargo_Ic0Op : Spargo_IncompleteOp<"ic0"> {
  let summary = "The L for which L L^H equals a Hermitian matrix at its stored entries";
  let description = [{
    Only the lower triangle is read. The result has the matrix's pattern, with zeros above the
    diagonal. A pivot that is missing or not positive ends the run.
  }];
}

class Spargo_LabellingOp<string mnemonic> : Spargo_RuntimeOp<mnemonic> {
  let arguments = (ins Spargo_SparseMatrix:$graph);
  let results = (outs 1DTensorOf<[I64]>:$labels);
  let resultTypes = [{
    return {::mlir::RankedTensorType::get({::mlir::ShapedType::kDynamic},
                                          ::mlir::IntegerType::get(getContext(), 64))};
  }];
  let kinds = ["generated"];
  let remark = [{ return "a labelling of a graph's nodes, done by the runtime"; }];
}

def Spargo_ColourOp : Spargo_LabellingOp<"colour"> {
  let summary = "For each row, the lowest colour that none of the earlier rows at its entries has";
  let description = [{
    Where the pattern is symmetric, no entry off the diagonal then joins two rows of one colour.
  }];
}

def Spargo_AggregateOp : Spargo_LabellingOp<"aggregate"> {
  let summary = "Groups the nodes of a graph around roots that are three or more steps apart";
  let description = [{
    The groups are numbered from 0 without gaps, and a node without neighbours gets -1. The pattern
    should be symmetric. Each device has its own choice of roots, and makes the same on every run.
  }];
}

#endif
