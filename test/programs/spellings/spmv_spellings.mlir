// Seven ways to write a product of a sparse matrix and a vector.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#CSC = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 16, crdWidth = 32 }>
#COO = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
!csr = tensor<3x3xf64, #CSR>
!csc = tensor<3x3xf64, #CSC>
!coo = tensor<3x3xf64, #COO>
!vec = tensor<3xf64>
#matvec = {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

func.func private @show(%t: tensor<3xf64>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : tensor<3xf64>, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func @main() {
  %data = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : tensor<3x3xf64>
  %a = sparse_tensor.convert %data : tensor<3x3xf64> to !csr
  %a_coo = sparse_tensor.convert %data : tensor<3x3xf64> to !coo
  %x = arith.constant dense<[1.0, -2.0, 3.0]> : !vec
  %y = arith.constant dense<[10.0, 20.0, 30.0]> : !vec
  %half = arith.constant 0.5 : f64

  %from_left = linalg.vecmat ins(%x, %a_coo : !vec, !coo) outs(%y : !vec) -> !vec
  call @show(%from_left) : (!vec) -> ()

  %room = tensor.empty() : !csc
  %turned = linalg.transpose ins(%a : !csr) outs(%room : !csc) permutation = [1, 0]
  %transposed = linalg.matvec ins(%turned, %x : !csc, !vec) outs(%y : !vec) -> !vec
  call @show(%transposed) : (!vec) -> ()

  %fused = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %minus = arith.negf %xj : f64
    %sum = math.fma %minus, %aij, %yi : f64
    linalg.yield %sum : f64
  } -> !vec
  call @show(%fused) : (!vec) -> ()

  %scale_as_input = linalg.generic {
      indexing_maps = [affine_map<(j, i) -> (j)>, affine_map<(j, i) -> ()>, affine_map<(j, i) -> (i, j)>,
                       affine_map<(j, i) -> (i)>],
      iterator_types = ["reduction", "parallel"]}
      ins(%x, %half, %a : !vec, f64, !csr) outs(%y : !vec) {
  ^bb0(%xj: f64, %scale: f64, %aij: f64, %yi: f64):
    %scaled = arith.mulf %xj, %scale : f64
    %product = arith.mulf %scaled, %aij : f64
    %sum = arith.addf %product, %yi : f64
    linalg.yield %sum : f64
  } -> !vec
  call @show(%scale_as_input) : (!vec) -> ()

  %narrow = arith.constant dense<[0.5, 1.5, -2.0]> : tensor<3xf32>
  %widened = linalg.matvec ins(%a, %narrow : !csr, tensor<3xf32>) outs(%y : !vec) -> !vec
  call @show(%widened) : (!vec) -> ()

  %halved = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%a : !csr) {
  ^bb0(%aij: f64):
    %v = arith.mulf %aij, %half : f64
    linalg.yield %v : f64
  } -> !csr
  %scaled_before = linalg.matvec ins(%halved, %x : !csr, !vec) outs(%x : !vec) -> !vec
  call @show(%scaled_before) : (!vec) -> ()

  %normal_equations = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (j, i)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (k)>,
                       affine_map<(i, j, k) -> (i)>],
      iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%a, %a, %x : !csr, !csr, !vec) outs(%y : !vec) {
  ^bb0(%aji: f64, %ajk: f64, %xk: f64, %yi: f64):
    %square = arith.mulf %aji, %ajk : f64
    %product = arith.mulf %square, %xk : f64
    %sum = arith.addf %yi, %product : f64
    linalg.yield %sum : f64
  } -> !vec
  call @show(%normal_equations) : (!vec) -> ()
  return
}
