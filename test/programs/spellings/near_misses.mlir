// Bodies that are shaped like a product of a sparse matrix and a vector, and are none.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!csr = tensor<3x3xf64, #CSR>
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
  %x = arith.constant dense<[1.0, -2.0, 3.0]> : !vec
  %y = arith.constant dense<[-10.0, -20.0, 30.0]> : !vec

  %subtracted = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.mulf %aij, %xj : f64
    %next = arith.subf %yi, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%subtracted) : (!vec) -> ()

  %largest = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.mulf %aij, %xj : f64
    %next = arith.maximumf %yi, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%largest) : (!vec) -> ()

  %smallest = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.mulf %aij, %xj : f64
    %next = arith.minimumf %yi, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%smallest) : (!vec) -> ()

  %differences = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.subf %aij, %xj : f64
    %next = arith.addf %yi, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%differences) : (!vec) -> ()

  %squares = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.mulf %aij, %aij : f64
    %next = arith.addf %yi, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%squares) : (!vec) -> ()

  %overwritten = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%y : !vec) {
  ^bb0(%aij: f64, %xj: f64, %yi: f64):
    %term = arith.mulf %aij, %xj : f64
    %next = arith.addf %xj, %term : f64
    linalg.yield %next : f64
  } -> !vec
  call @show(%overwritten) : (!vec) -> ()
  return
}
