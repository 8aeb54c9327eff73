// Gives each node its number of steps from `source`, counted from 0, or -1 if there is no way.
// Every stored entry (u, v) is an edge from u to v.
//
//   spargo run examples/bfs.mlir graph.mtx 0 -o depths.mtx
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf64, #CSR>
!vec = tensor<?xi32>
#incoming = {
  indexing_maps = [affine_map<(v, u) -> (u, v)>, affine_map<(v, u) -> (u)>, affine_map<(v, u) -> (v)>],
  iterator_types = ["parallel", "reduction"]
}
#v = affine_map<(v) -> (v)>

func.func @bfs(%graph: !sparse, %source: index) -> !vec {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %unseen = arith.constant -1 : i32
  %nothing = arith.constant dense<0> : tensor<i32>
  %n = tensor.dim %graph, %c0 : !sparse
  %zeros = tensor.splat %zero[%n] : !vec
  %blank = tensor.splat %unseen[%n] : !vec
  %frontier0 = tensor.insert %one into %zeros[%source] : !vec
  %depths0 = tensor.insert %zero into %blank[%source] : !vec

  %end:3 = scf.while (%frontier = %frontier0, %depths = %depths0, %level = %one)
      : (!vec, !vec, i32) -> (!vec, !vec, i32) {
    // An or-and product: a node is reached if any edge into it leaves the frontier.
    %reached = linalg.generic #incoming ins(%graph, %frontier : !sparse, !vec) outs(%zeros : !vec) {
    ^bb0(%edge: f64, %active: i32, %hit: i32):
      %exists = sparse_tensor.unary %edge : f64 to i32
        present = { ^bb0(%weight: f64): sparse_tensor.yield %one : i32 }
        absent = {}
      %taken = arith.andi %exists, %active : i32
      %any = arith.ori %hit, %taken : i32
      linalg.yield %any : i32
    } -> !vec
    %fresh, %labelled = linalg.generic {indexing_maps = [#v, #v], iterator_types = ["parallel"]}
        outs(%reached, %depths : !vec, !vec) {
    ^bb0(%hit: i32, %depth: i32):
      %open = arith.cmpi eq, %depth, %unseen : i32
      %new = arith.select %open, %hit, %zero : i32
      %found = arith.cmpi ne, %new, %zero : i32
      %label = arith.select %found, %level, %depth : i32
      linalg.yield %new, %label : i32, i32
    } -> (!vec, !vec)
    %sum = linalg.reduce { arith.addi } ins(%fresh : !vec) outs(%nothing : tensor<i32>) dimensions = [0]
    %size = tensor.extract %sum[] : tensor<i32>
    %go = arith.cmpi ne, %size, %zero : i32
    scf.condition(%go) %fresh, %labelled, %level : !vec, !vec, i32
  } do {
  ^bb0(%frontier: !vec, %depths: !vec, %level: i32):
    %deeper = arith.addi %level, %one : i32
    scf.yield %frontier, %depths, %deeper : !vec, !vec, i32
  }
  return %end#1 : !vec
}
