// Ranks the nodes of a graph in which entry (u, v) is a link from u to v, weighted by its magnitude.
// A node with no links shares its rank among all.
//
//   spargo run examples/pagerank.mlir graph.mtx 0.85 100 -o ranks.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vec = tensor<?xf64>
#incoming = [affine_map<(v, u) -> (u, v)>, affine_map<(v, u) -> (u)>, affine_map<(v, u) -> (v)>]

func.func @pagerank(%graph: !sparse, %damping: f64, %steps: index) -> !vec {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %nothing = arith.constant dense<0.0> : tensor<f64>
  %n = tensor.dim %graph, %c0 : !sparse
  %n_int = arith.index_cast %n : index to i64
  %nodes = arith.sitofp %n_int : i64 to f64
  %even = arith.divf %one, %nodes : f64
  %zeros = tensor.splat %zero[%n] : !vec
  %start = tensor.splat %even[%n] : !vec
  %links = linalg.abs ins(%graph : !sparse) outs(%graph : !sparse) -> !sparse
  %weights = linalg.reduce { arith.addf } ins(%links : !sparse) outs(%zeros : !vec) dimensions = [1]

  %ranks = scf.for %step = %c0 to %steps step %c1 iter_args(%rank = %start) -> !vec {
    %shares = linalg.map ins(%rank, %weights : !vec, !vec) outs(%rank : !vec) (%r: f64, %w: f64, %old: f64) {
      %linked = arith.cmpf ogt, %w, %zero : f64
      %part = arith.divf %r, %w : f64
      %damped = arith.mulf %damping, %part : f64
      %share = arith.select %linked, %damped, %zero : f64
      linalg.yield %share : f64
    }
    // What does not flow along links is spread evenly.
    %flow = linalg.dot ins(%shares, %weights : !vec, !vec) outs(%nothing : tensor<f64>) -> tensor<f64>
    %flowed = tensor.extract %flow[] : tensor<f64>
    %rest = arith.subf %one, %flowed : f64
    %spread = arith.mulf %rest, %even : f64
    %base = tensor.splat %spread[%n] : !vec
    %next = linalg.contract indexing_maps = #incoming ins(%links, %shares : !sparse, !vec) outs(%base : !vec) -> !vec
    scf.yield %next : !vec
  }
  return %ranks : !vec
}
