// The coarse operator of algebraic multigrid, transpose(P) A P, for a prolongation P.
//
//   spargo run examples/galerkin.mlir A.mtx P.mtx -o coarse.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
#restricted = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>,
               affine_map<(i, j, k) -> (i, j)>]

func.func @galerkin(%a: !sparse, %p: !sparse) -> !sparse {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %fine = tensor.dim %p, %c0 : !sparse
  %coarse = tensor.dim %p, %c1 : !sparse
  %tall = tensor.empty(%fine, %coarse) : !sparse
  %ap = linalg.matmul ins(%a, %p : !sparse, !sparse) outs(%tall : !sparse) -> !sparse
  %square = tensor.empty(%coarse, %coarse) : !sparse
  %rap = linalg.matmul indexing_maps = #restricted ins(%p, %ap : !sparse, !sparse) outs(%square : !sparse) -> !sparse
  return %rap : !sparse
}
