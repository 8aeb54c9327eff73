// Tensors through branches, loops, recursion and an unstructured jump, with values used again.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!csr = tensor<3x3xf64, #CSR>
!vec = tensor<3xf64>

func.func private @show(%t: tensor<3xf64>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : tensor<3xf64>, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func private @power(%a: !csr, %x: !vec, %n: index) -> !vec {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %n, %c0 : index
  cf.cond_br %done, ^end(%x : !vec), ^more
^more:
  %fewer = arith.subi %n, %c1 : index
  %before = call @power(%a, %x, %fewer) : (!csr, !vec, index) -> !vec
  %after = linalg.matvec ins(%a, %before : !csr, !vec) outs(%x : !vec) -> !vec
  cf.br ^end(%after : !vec)
^end(%result: !vec):
  return %result : !vec
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7.0 : f64
  %data = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : tensor<3x3xf64>
  %a = sparse_tensor.convert %data : tensor<3x3xf64> to !csr
  %start = arith.constant dense<[1.0, -2.0, 3.0]> : !vec

  // The host writes x between products, so each must upload it again.
  %end:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %start, %y = %start) -> (!vec, !vec) {
    %changed = tensor.insert %seven into %x[%i] : !vec
    %middle = arith.cmpi eq, %i, %c1 : index
    %next = scf.if %middle -> !vec {
      scf.yield %x : !vec
    } else {
      %sum = linalg.matvec ins(%a, %changed : !csr, !vec) outs(%y : !vec) -> !vec
      scf.yield %sum : !vec
    }
    scf.if %middle {
      func.call @show(%y) : (!vec) -> ()
    }
    %chosen = arith.select %middle, %next, %changed : !vec
    scf.yield %chosen, %next : !vec, !vec
  }
  call @show(%end#0) : (!vec) -> ()
  call @show(%end#1) : (!vec) -> ()

  %cubed = call @power(%a, %start, %c3) : (!csr, !vec, index) -> !vec
  call @show(%cubed) : (!vec) -> ()
  call @show(%start) : (!vec) -> ()
  return
}
