#ifndef SPARGO_DENSE_OPS_TD
#define SPARGO_DENSE_OPS_TD

include "compiler/dialect/runtime_op.td"

def Spargo_DenseStack : Spargo_Shaped<3, Neg<Spargo_IsSparse>, "a stack of dense matrices">;

def Spargo_DecomposeOp : Spargo_RuntimeOp<"decompose"> {
  let summary = "Factors each matrix of a stack, on cuSOLVER or LAPACK";
  let description = [{
    For m x n matrices of f32, f64 or their complex types, with k = min(m, n):

    | `method`    | Results                                                                    |
    |-------------|----------------------------------------------------------------------------|
    | 0, LU       | L and U in one matrix; the row, from 1, that each row was swapped with     |
    | 1, Cholesky | L in the lower triangle                                                    |
    | 2, QR       | R in the upper triangle of an m x n matrix; Q, m x k                       |
    | 3, eigh     | The ascending eigenvalues, from the lower triangle; the vectors as columns |
    | 4, eig      | The same for any complex matrix, in no order                               |
    | 5, SVD      | The descending singular values; U, m x k; the adjoint of V, k x n          |

    `values_only` keeps the first result alone, and `complete` makes Q, U and V square. A matrix
    that is not positive definite, or an iteration that does not converge, ends the run.
  }];
  let arguments = (ins Spargo_DenseStack:$matrices,
                       ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<5>]>:$method,
                       UnitAttr:$values_only, UnitAttr:$complete);
  let results = (outs Variadic<AnyRankedTensor>:$factors);
  let resultTypes = "return factorTypes();";
  let moreDeclarations = "::llvm::SmallVector<::mlir::Type> factorTypes();";
  let kinds = ["decompose"];
}

def Spargo_DenseSolveOp : Spargo_RuntimeOp<"dense_solve"> {
  let summary = "The x of a x = b for each square matrix of a stack, on cuSOLVER or LAPACK";
  let description = [{
    With `lower` or `upper`, only that triangle of `a` is read, and with `unit_diagonal` not even
    its diagonal. A singular matrix ends the run.
  }];
  let arguments = (ins Spargo_DenseStack:$a, Spargo_DenseStack:$b, UnitAttr:$lower, UnitAttr:$upper,
                       UnitAttr:$unit_diagonal);
  let results = (outs AnyRankedTensor:$result);
  let resultTypes = "return {getB().getType()};";
  let kinds = ["solve"];
}

#endif
