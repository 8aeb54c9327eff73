// Attention along a graph's edges: edge (i, j) scores its weight times Q(i) . K(j), each row's scores
// go through a softmax, and the results average the rows of V. All of it becomes one kernel.
//
//   spargo run examples/graph_attention.mlir graph.mtx q.npy k.npy v.npy -o out.npy
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf32, #CSR>
!vec = tensor<?xf32>
!mat = tensor<?x?xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#sampled = {
  indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>,
                   affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @attention(%graph: !sparse, %q: !mat, %k: !mat, %v: !mat) -> !mat {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %rows = tensor.dim %graph, %c0 : !sparse
  %columns = tensor.dim %graph, %c1 : !sparse
  %width = tensor.dim %v, %c1 : !mat
  %empty = tensor.empty(%rows, %columns) : !sparse

  %scores = linalg.generic #sampled ins(%graph, %q, %k : !sparse, !mat, !mat) outs(%empty : !sparse) {
  ^bb0(%edge: f32, %qi: f32, %kj: f32, %score: f32):
    %product = arith.mulf %qi, %kj : f32
    %weighted = arith.mulf %edge, %product : f32
    %sum = arith.addf %score, %weighted : f32
    linalg.yield %sum : f32
  } -> !sparse

  %floors = tensor.splat %lowest[%rows] : !vec
  %peaks = linalg.reduce ins(%scores : !sparse) outs(%floors : !vec) dimensions = [1] (%score: f32, %peak: f32) {
    %higher = sparse_tensor.reduce %peak, %score, %lowest : f32 {
    ^bb0(%one: f32, %other: f32):
      %most = arith.maximumf %one, %other : f32
      sparse_tensor.yield %most : f32
    }
    linalg.yield %higher : f32
  }
  %powers = linalg.generic {indexing_maps = [#ij, #i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%scores, %peaks : !sparse, !vec) outs(%empty : !sparse) {
  ^bb0(%score: f32, %peak: f32, %unused: f32):
    %power = sparse_tensor.binary %score, %peak : f32, f32 to f32
      overlap = {
      ^bb0(%stored: f32, %top: f32):
        %below = arith.subf %stored, %top : f32
        %exp = math.exp %below : f32
        sparse_tensor.yield %exp : f32
      }
      left = {}
      right = {}
    linalg.yield %power : f32
  } -> !sparse
  %no_totals = tensor.splat %zero[%rows] : !vec
  %totals = linalg.reduce { arith.addf } ins(%powers : !sparse) outs(%no_totals : !vec) dimensions = [1]
  %weights = linalg.elementwise kind=#linalg.elementwise_kind<div> indexing_maps = [#ij, #i, #ij]
      ins(%powers, %totals : !sparse, !vec) outs(%empty : !sparse) -> !sparse

  %zeros = tensor.splat %zero[%rows, %width] : !mat
  %out = linalg.matmul ins(%weights, %v : !sparse, !mat) outs(%zeros : !mat) -> !mat
  return %out : !mat
}
