// y = A x, for a sparse matrix A.
//
//   spargo run examples/spmv.mlir matrix.mtx ones -o y.mtx

#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed),
  posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64>

func.func @spmv(%a: !sparse, %x: !vector) -> !vector {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %rows = tensor.dim %a, %c0 : !sparse
  %empty = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : !vector) -> !vector
  %y = linalg.matvec ins(%a, %x : !sparse, !vector) outs(%zeros : !vector) -> !vector
  return %y : !vector
}
