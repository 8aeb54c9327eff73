// Ops on sparse tensors that MLIR's own folders and loops get wrong, or crash on.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#CSC = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed) }>
#Vector = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
!csr = tensor<2x2xf64, #CSR>
!csc = tensor<2x2xf64, #CSC>
!mat = tensor<2x2xf64>
!any = tensor<?x?xf64>
#ij = affine_map<(i, j) -> (i, j)>
#map = {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}

func.func private @show(%t: !any) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 9.0 : f64
  %all = vector.transfer_read %t[%c0, %c0], %pad : !any, vector<2x4xf64>
  vector.print %all : vector<2x4xf64>
  return
}

func.func private @show_csr(%a: !csr) {
  %dense = sparse_tensor.convert %a : !csr to !any
  call @show(%dense) : (!any) -> ()
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f64
  %m = arith.constant dense<[[0.0, 2.0], [-3.0, 4.0]]> : !mat
  %a = sparse_tensor.convert %m : !mat to !csr
  %b = sparse_tensor.convert %m : !mat to !csc
  %empty = tensor.empty() : !csr

  %same = linalg.transpose ins(%b : !csc) outs(%empty : !csr) permutation = [0, 1]
  call @show_csr(%same) : (!csr) -> ()

  %wide = tensor.concat dim(1) %a, %m : (!csr, !mat) -> tensor<2x4xf64>
  %wide_any = tensor.cast %wide : tensor<2x4xf64> to !any
  call @show(%wide_any) : (!any) -> ()

  %joined = tensor.concat dim(1) %m, %b : (!mat, !csc) -> tensor<2x4xf64, #CSR>
  %middle = tensor.extract_slice %joined[0, 1] [2, 2] [1, 1] : tensor<2x4xf64, #CSR> to !csr
  call @show_csr(%middle) : (!csr) -> ()

  %flat = tensor.collapse_shape %b [[0, 1]] : !csc into tensor<4xf64, #Vector>
  %row = tensor.expand_shape %flat [[0, 1]] output_shape [1, 4] : tensor<4xf64, #Vector> into tensor<1x4xf64, #CSC>
  %row_any = sparse_tensor.convert %row : tensor<1x4xf64, #CSC> to !any
  call @show(%row_any) : (!any) -> ()

  %shifted = linalg.generic #map ins(%a : !csr) outs(%empty : !csr) {
  ^bb0(%e: f64, %old: f64):
    %sum = arith.addf %e, %one : f64
    linalg.yield %sum : f64
  } -> !csr
  call @show_csr(%shifted) : (!csr) -> ()

  %clamped = linalg.generic #map ins(%m : !mat) outs(%empty : !csr) {
  ^bb0(%e: f64, %old: f64):
    %least = arith.minimumf %e, %one : f64
    linalg.yield %least : f64
  } -> !csr
  call @show_csr(%clamped) : (!csr) -> ()

  %turned = linalg.generic #map ins(%m : !mat) outs(%m : !mat) {
  ^bb0(%e: f64, %old: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %other = tensor.extract %a[%j, %i] : !csr
    linalg.yield %other : f64
  } -> !mat
  %turned_any = tensor.cast %turned : !mat to !any
  call @show(%turned_any) : (!any) -> ()

  // The loops are in another order than the tensors' levels.
  %lower = linalg.generic {
      indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : !csr) outs(%empty : !csr) {
  ^bb0(%e: f64, %old: f64):
    %j = linalg.index 0 : index
    %i = linalg.index 1 : index
    %kept = sparse_tensor.select %e : f64 {
    ^bb0(%x: f64):
      %below = arith.cmpi ugt, %i, %j : index
      sparse_tensor.yield %below : i1
    }
    linalg.yield %kept : f64
  } -> !csr
  call @show_csr(%lower) : (!csr) -> ()

  %large = linalg.generic #map ins(%a : !csr) outs(%m : !mat) {
  ^bb0(%e: f64, %old: f64):
    %kept = sparse_tensor.select %e : f64 {
    ^bb0(%x: f64):
      %above = arith.cmpf ogt, %x, %one : f64
      sparse_tensor.yield %above : i1
    }
    linalg.yield %kept : f64
  } -> !mat
  %large_any = tensor.cast %large : !mat to !any
  call @show(%large_any) : (!any) -> ()
  return
}
