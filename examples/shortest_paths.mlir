// Finds each node's distance from `source`, counted from 0, by Bellman and Ford's method. Entry (u, v)
// is an edge from u to v, as long as its magnitude.
//
//   spargo run examples/shortest_paths.mlir graph.mtx 0 -o distances.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vec = tensor<?xf64>
#incoming = {
  indexing_maps = [affine_map<(v, u) -> (u, v)>, affine_map<(v, u) -> (u)>, affine_map<(v, u) -> (v)>],
  iterator_types = ["parallel", "reduction"]
}
#any = {
  indexing_maps = [affine_map<(v) -> (v)>, affine_map<(v) -> (v)>, affine_map<(v) -> ()>],
  iterator_types = ["reduction"]
}

func.func @shortest_paths(%graph: !sparse, %source: index) -> !vec {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %infinity = arith.constant 0x7FF0000000000000 : f64
  %no = arith.constant dense<false> : tensor<i1>
  %n = tensor.dim %graph, %c0 : !sparse
  %far = tensor.splat %infinity[%n] : !vec
  %start = tensor.insert %zero into %far[%source] : !vec

  %distances = scf.while (%known = %start) : (!vec) -> !vec {
    // A min-plus product.
    %relaxed = linalg.generic #incoming ins(%graph, %known : !sparse, !vec) outs(%known : !vec) {
    ^bb0(%edge: f64, %to_u: f64, %to_v: f64):
      %through = sparse_tensor.binary %edge, %to_u : f64, f64 to f64
        overlap = {
        ^bb0(%weight: f64, %before: f64):
          %length = math.absf %weight : f64
          %total = arith.addf %before, %length : f64
          sparse_tensor.yield %total : f64
        }
        left = {}
        right = {}
      %best = sparse_tensor.reduce %to_v, %through, %infinity : f64 {
      ^bb0(%one: f64, %other: f64):
        %least = arith.minimumf %one, %other : f64
        sparse_tensor.yield %least : f64
      }
      linalg.yield %best : f64
    } -> !vec
    %changes = linalg.generic #any ins(%relaxed, %known : !vec, !vec) outs(%no : tensor<i1>) {
    ^bb0(%new: f64, %old: f64, %so_far: i1):
      %shorter = arith.cmpf olt, %new, %old : f64
      %some = arith.ori %so_far, %shorter : i1
      linalg.yield %some : i1
    } -> tensor<i1>
    %go = tensor.extract %changes[] : tensor<i1>
    scf.condition(%go) %relaxed : !vec
  } do {
  ^bb0(%known: !vec):
    scf.yield %known : !vec
  }
  return %distances : !vec
}
