// A two-layer graph convolution, N relu(N X W1) W2, where N is the graph with each row scaled to a
// sum of magnitudes of one.
//
//   spargo run examples/gcn.mlir graph.mtx features.npy random:1433x16 random:16x7 -o logits.npy
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!sparse = tensor<?x?xf32, #CSR>
!vec = tensor<?xf32>
!mat = tensor<?x?xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

func.func @gcn(%graph: !sparse, %x: !mat, %w1: !mat, %w2: !mat) -> !mat {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %graph, %c0 : !sparse
  %zeros = tensor.splat %zero[%n] : !vec
  %sizes = linalg.abs ins(%graph : !sparse) outs(%graph : !sparse) -> !sparse
  %degrees = linalg.reduce { arith.addf } ins(%sizes : !sparse) outs(%zeros : !vec) dimensions = [1]
  %scaled = linalg.elementwise kind=#linalg.elementwise_kind<div> indexing_maps = [#ij, #i, #ij]
      ins(%graph, %degrees : !sparse, !vec) outs(%graph : !sparse) -> !sparse

  %mixed = call @layer(%scaled, %x, %w1) : (!sparse, !mat, !mat) -> !mat
  %hidden = linalg.map ins(%mixed : !mat) outs(%mixed : !mat) (%value: f32, %old: f32) {
    %relu = arith.maximumf %value, %zero : f32
    linalg.yield %relu : f32
  }
  %logits = call @layer(%scaled, %hidden, %w2) : (!sparse, !mat, !mat) -> !mat
  return %logits : !mat
}

func.func private @layer(%graph: !sparse, %x: !mat, %w: !mat) -> !mat {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : !mat
  %width = tensor.dim %w, %c1 : !mat
  %zeros = tensor.splat %zero[%n, %width] : !mat
  %xw = linalg.matmul ins(%x, %w : !mat, !mat) outs(%zeros : !mat) -> !mat
  %mixed = linalg.matmul ins(%graph, %xw : !sparse, !mat) outs(%zeros : !mat) -> !mat
  return %mixed : !mat
}
