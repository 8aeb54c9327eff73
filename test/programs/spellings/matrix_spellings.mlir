// Products with a matrix for a result: transposed, chained, accumulated and masked.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#CSC = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 16, crdWidth = 32 }>
#COO = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
!csr = tensor<3x3xf64, #CSR>
!csc = tensor<3x3xf64, #CSC>
!coo = tensor<3x3xf64, #COO>
!mat = tensor<3x3xf64>
#ik = affine_map<(i, j, k) -> (i, k)>
#kj = affine_map<(i, j, k) -> (k, j)>
#jk = affine_map<(i, j, k) -> (j, k)>
#ij = affine_map<(i, j, k) -> (i, j)>
#ji = affine_map<(i, j, k) -> (j, i)>

func.func private @show(%t: tensor<3x3xf64>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0, %c0], %pad : tensor<3x3xf64>, vector<3x3xf64>
  vector.print %all : vector<3x3xf64>
  return
}

func.func private @show_sparse(%t: !csr) {
  %dense = sparse_tensor.convert %t : !csr to !mat
  call @show(%dense) : (!mat) -> ()
  return
}

func.func @main() {
  %a_data = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : tensor<3x3xf64>
  %b_data = arith.constant dense<[[0.0, 2.0, 0.0], [1.0, 0.0, 3.0], [0.0, -1.0, 6.0]]> : tensor<3x3xf64>
  %d = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]> : tensor<3x3xf64>
  %zeros = arith.constant dense<0.0> : !mat
  %a = sparse_tensor.convert %a_data : !mat to !csr
  %b = sparse_tensor.convert %b_data : !mat to !csc
  %mask = sparse_tensor.convert %b_data : !mat to !coo
  %nothing = tensor.empty() : !csr

  %transposed_result = linalg.contract indexing_maps = [#ik, #jk, #ji] ins(%a, %d : !csr, !mat) outs(%d : !mat) -> !mat
  call @show(%transposed_result) : (!mat) -> ()

  %dense_result = linalg.matmul indexing_maps = [#ik, #jk, #ij] ins(%a, %b : !csr, !csc) outs(%d : !mat) -> !mat
  call @show(%dense_result) : (!mat) -> ()

  %accumulated = linalg.matmul ins(%b, %b : !csc, !csc) outs(%a : !csr) -> !csr
  call @show_sparse(%accumulated) : (!csr) -> ()

  %galerkin = linalg.generic {
      indexing_maps = [affine_map<(i, j, k, l) -> (k, i)>, affine_map<(i, j, k, l) -> (k, l)>,
                       affine_map<(i, j, k, l) -> (l, j)>, affine_map<(i, j, k, l) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%b, %a, %b : !csc, !csr, !csc) outs(%nothing : !csr) {
  ^bb0(%bki: f64, %akl: f64, %blj: f64, %out: f64):
    %left = arith.mulf %bki, %akl : f64
    %product = arith.mulf %left, %blj : f64
    %sum = arith.addf %out, %product : f64
    linalg.yield %sum : f64
  } -> !csr
  call @show_sparse(%galerkin) : (!csr) -> ()

  %mask_transposed = linalg.generic {indexing_maps = [#ji, #ik, #kj, #ij], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %d, %d : !csr, !mat, !mat) outs(%nothing : !csr) {
  ^bb0(%aji: f64, %dik: f64, %dkj: f64, %out: f64):
    %left = arith.mulf %aji, %dik : f64
    %product = arith.mulf %left, %dkj : f64
    %sum = arith.addf %out, %product : f64
    linalg.yield %sum : f64
  } -> !csr
  call @show_sparse(%mask_transposed) : (!csr) -> ()

  %added_to_dense = linalg.generic {indexing_maps = [#ik, #jk, #ij, #ij], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%d, %d, %mask : !mat, !mat, !coo) outs(%d : !mat) {
  ^bb0(%dik: f64, %djk: f64, %mij: f64, %out: f64):
    %dot = arith.mulf %dik, %djk : f64
    %product = arith.mulf %dot, %mij : f64
    %sum = arith.addf %out, %product : f64
    linalg.yield %sum : f64
  } -> !mat
  call @show(%added_to_dense) : (!mat) -> ()

  %full = linalg.matmul ins(%d, %d : !mat, !mat) outs(%zeros : !mat) -> !mat
  %masked_after = linalg.mul ins(%mask, %full : !coo, !mat) outs(%nothing : !csr) -> !csr
  call @show_sparse(%masked_after) : (!csr) -> ()

  %square = linalg.matmul ins(%a, %a : !csr, !csr) outs(%nothing : !csr) -> !csr
  %square_masked = linalg.mul ins(%square, %b : !csr, !csc) outs(%nothing : !csr) -> !csr
  call @show_sparse(%square_masked) : (!csr) -> ()
  return
}
