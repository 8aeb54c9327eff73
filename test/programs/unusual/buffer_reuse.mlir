// Results that must not take an operand's buffer, and products that must see a changed one.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!csr = tensor<3x3xf64, #CSR>
!mat = tensor<3x3xf64>
!vec = tensor<3xf64>
#ij = affine_map<(i, j) -> (i, j)>

func.func private @show(%t: !vec) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : !vec, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : !vec
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : !vec
  %m = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : !mat
  %a = sparse_tensor.convert %m : !mat to !csr

  // The dense square dies here, and has the sparse result's shape and type.
  %blank = arith.constant dense<0.0> : !mat
  %square = linalg.matmul ins(%a, %m : !csr, !mat) outs(%blank : !mat) -> !mat
  %empty = tensor.empty() : !csr
  %masked = linalg.generic {indexing_maps = [#ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%a, %square : !csr, !mat) outs(%empty : !csr) {
  ^bb0(%s: f64, %d: f64, %old: f64):
    %product = arith.mulf %s, %d : f64
    linalg.yield %product : f64
  } -> !csr
  %weighted = linalg.matvec ins(%masked, %x : !csr, !vec) outs(%zeros : !vec) -> !vec
  call @show(%weighted) : (!vec) -> ()

  // A beta of zero that is known on the device alone.
  %nans = arith.constant dense<0x7FF8000000000000> : !vec
  %nothing = arith.constant dense<0.0> : tensor<f64>
  %dot = linalg.dot ins(%zeros, %x : !vec, !vec) outs(%nothing : tensor<f64>) -> tensor<f64>
  %beta = tensor.extract %dot[] : tensor<f64>
  %finite = spargo.spmv ins(%a, %x : !csr, !vec) outs(%nans : !vec) beta(%beta : f64)
  call @show(%finite) : (!vec) -> ()

  // The host writes an element of the vector between products.
  %last = scf.for %k = %c0 to %c3 step %c1 iter_args(%now = %x) -> !vec {
    %y = linalg.matvec ins(%a, %now : !csr, !vec) outs(%zeros : !vec) -> !vec
    func.call @show(%y) : (!vec) -> ()
    %item = tensor.extract %y[%k] : !vec
    %next = tensor.insert %item into %now[%k] : !vec
    scf.yield %next : !vec
  }
  call @show(%last) : (!vec) -> ()
  return
}
