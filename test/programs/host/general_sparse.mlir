// Sparse ops that are no products, among them those that MLIR's sparsifier alone gets wrong.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#CSC = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 16, crdWidth = 32 }>
#COO = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
!csr = tensor<3x3xf64, #CSR>
!csc = tensor<3x3xf64, #CSC>
!coo = tensor<3x3xf64, #COO>
!mat = tensor<3x3xf64>
#id = affine_map<(i, j) -> (i, j)>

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
  %a = sparse_tensor.convert %a_data : !mat to !csr
  %b = sparse_tensor.convert %b_data : !mat to !csc
  %c = sparse_tensor.convert %b_data : !mat to !coo
  %nothing = tensor.empty() : !csr

  %three_formats = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (j, i)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%b, %c : !csc, !coo) outs(%a : !csr) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %difference = arith.subf %x, %y : f64
    %sum = arith.addf %old, %difference : f64
    linalg.yield %sum : f64
  } -> !csr
  call @show_sparse(%three_formats) : (!csr) -> ()

  %zeroed_where_absent = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%a : !csr) outs(%d : !mat) {
  ^bb0(%x: f64, %old: f64):
    %square = arith.mulf %x, %x : f64
    %product = arith.mulf %old, %square : f64
    linalg.yield %product : f64
  } -> !mat
  call @show(%zeroed_where_absent) : (!mat) -> ()

  %equal_where_absent = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !csr, !csc) outs(%d : !mat) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %same = arith.cmpf oge, %x, %y : f64
    %flag = arith.uitofp %same : i1 to f64
    linalg.yield %flag : f64
  } -> !mat
  call @show(%equal_where_absent) : (!mat) -> ()

  %one_where_absent = math.exp2 %a : !csr
  call @show_sparse(%one_where_absent) : (!csr) -> ()

  %sparse_times_dense = linalg.matmul ins(%b, %d : !csc, !mat) outs(%a : !csr) -> !csr
  call @show_sparse(%sparse_times_dense) : (!csr) -> ()

  %top = tensor.extract_slice %a[0, 0] [2, 3] [2, 1] : !csr to tensor<2x3xf64, #CSR>
  %bottom = tensor.extract_slice %a[1, 0] [1, 3] [1, 1] : !csr to tensor<1x3xf64, #CSR>
  %stacked = sparse_tensor.concatenate %top, %bottom {dimension = 0 : index} : tensor<2x3xf64, #CSR>, tensor<1x3xf64, #CSR> to !csr
  call @show_sparse(%stacked) : (!csr) -> ()

  %zero = arith.constant 0.0 : f64
  %padded = tensor.pad %top low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f64
  } : tensor<2x3xf64, #CSR> to !csr
  call @show_sparse(%padded) : (!csr) -> ()
  return
}
