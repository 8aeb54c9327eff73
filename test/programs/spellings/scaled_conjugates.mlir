// Scalings and conjugates of both factors, before a product and in its body:
// conj(s * conj(A)) * (t * conj(s * x)), with A = [[1 + 2i]], x = [3 - i], s = 2 + i and t = i.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!c = complex<f64>
!csr = tensor<1x1x!c, #CSR>
!vec = tensor<1x!c>
#matvec = {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

func.func private @show(%y: !vec) {
  %c0 = arith.constant 0 : index
  %z = tensor.extract %y[%c0] : !vec
  %re = complex.re %z : !c
  %im = complex.im %z : !c
  %pair = vector.from_elements %re, %im : vector<2xf64>
  vector.print %pair : vector<2xf64>
  return
}

func.func @main() {
  %s = complex.constant [2.0, 1.0] : !c
  %t = complex.constant [0.0, 1.0] : !c
  %data = arith.constant dense<(1.0, 2.0)> : tensor<1x1x!c>
  %a = sparse_tensor.convert %data : tensor<1x1x!c> to !csr
  %x = arith.constant dense<(3.0, -1.0)> : !vec
  %zero = arith.constant dense<(0.0, 0.0)> : !vec

  %in_body = linalg.generic #matvec ins(%a, %x : !csr, !vec) outs(%zero : !vec) {
  ^bb0(%aij: !c, %xj: !c, %yi: !c):
    %a1 = complex.conj %aij : !c
    %a2 = complex.mul %s, %a1 : !c
    %a3 = complex.conj %a2 : !c
    %x1 = complex.mul %s, %xj : !c
    %x2 = complex.conj %x1 : !c
    %x3 = complex.mul %t, %x2 : !c
    %product = complex.mul %a3, %x3 : !c
    %sum = complex.add %yi, %product : !c
    linalg.yield %sum : !c
  } -> !vec
  call @show(%in_body) : (!vec) -> ()

  %left = linalg.map ins(%a : !csr) outs(%a : !csr) (%aij: !c, %unused: !c) {
    %a1 = complex.conj %aij : !c
    %a2 = complex.mul %s, %a1 : !c
    linalg.yield %a2 : !c
  }
  %right = linalg.map ins(%x : !vec) outs(%x : !vec) (%xj: !c, %unused: !c) {
    %x1 = complex.mul %s, %xj : !c
    linalg.yield %x1 : !c
  }
  %turned = linalg.map ins(%right : !vec) outs(%x : !vec) (%xj: !c, %unused: !c) {
    %x2 = complex.conj %xj : !c
    linalg.yield %x2 : !c
  }
  %before = linalg.generic #matvec ins(%left, %turned : !csr, !vec) outs(%zero : !vec) {
  ^bb0(%aij: !c, %xj: !c, %yi: !c):
    %a3 = complex.conj %aij : !c
    %x3 = complex.mul %t, %xj : !c
    %product = complex.mul %a3, %x3 : !c
    %sum = complex.add %yi, %product : !c
    linalg.yield %sum : !c
  } -> !vec
  call @show(%before) : (!vec) -> ()
  return
}
