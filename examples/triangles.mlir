// Counts the triangles of an undirected graph, given by a symmetric pattern, as the sum of L L masked
// by L, where L has ones below the diagonal. The product L L itself is never formed.
//
//   spargo run examples/triangles.mlir graph.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!graph = tensor<?x?xf64, #CSR>
!sparse = tensor<?x?xi64, #CSR>
#ij = affine_map<(i, j) -> (i, j)>
#masked = {
  indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>,
                   affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @triangles(%graph: !graph) -> i64 {
  %c0 = arith.constant 0 : index
  %nothing = arith.constant dense<0> : tensor<i64>
  %n = tensor.dim %graph, %c0 : !graph
  %empty = tensor.empty(%n, %n) : !sparse
  %lower = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%graph : !graph) outs(%empty : !sparse) {
  ^bb0(%edge: f64, %unused: i64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %entry = sparse_tensor.unary %edge : f64 to i64
      present = {
      ^bb0(%weight: f64):
        %below = arith.cmpi ult, %j, %i : index
        %number = arith.extui %below : i1 to i64
        sparse_tensor.yield %number : i64
      }
      absent = {}
    linalg.yield %entry : i64
  } -> !sparse
  %per_edge = linalg.generic #masked ins(%lower, %lower, %lower : !sparse, !sparse, !sparse) outs(%empty : !sparse) {
  ^bb0(%lij: i64, %lik: i64, %lkj: i64, %count: i64):
    %wedge = arith.muli %lik, %lkj : i64
    %closed = arith.muli %lij, %wedge : i64
    %sum = arith.addi %count, %closed : i64
    linalg.yield %sum : i64
  } -> !sparse
  %all = linalg.reduce { arith.addi } ins(%per_edge : !sparse) outs(%nothing : tensor<i64>) dimensions = [0, 1]
  %total = tensor.extract %all[] : tensor<i64>
  return %total : i64
}
