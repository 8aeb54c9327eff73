// C = A B, for a sparse matrix A and a dense matrix B.
//
//   spargo run examples/spmm.mlir matrix.mtx 'random:?x64' -o c.npy

#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed),
  posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf32, #CSR>
!dense = tensor<?x?xf32>

func.func @spmm(%a: !sparse, %b: !dense) -> !dense {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !sparse
  %columns = tensor.dim %b, %c1 : !dense
  %empty = tensor.empty(%rows, %columns) : !dense
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !dense) -> !dense
  %c = linalg.matmul ins(%a, %b : !sparse, !dense) outs(%zeros : !dense) -> !dense
  return %c : !dense
}
