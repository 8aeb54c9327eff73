// Computes y + i * conj(transpose(A)) * x for a complex matrix.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!c = complex<f64>
!csr = tensor<2x3x!c, #CSR>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %i = complex.constant [0.0, 1.0] : !c
  %data = arith.constant dense<[[(0.0, 0.0), (0.0, 1.0), (2.0, -3.0)], [(1.0, 1.0), (0.0, 0.0), (4.0, 0.0)]]> : tensor<2x3x!c>
  %a = sparse_tensor.convert %data : tensor<2x3x!c> to !csr
  %x = arith.constant dense<[(1.0, 2.0), (-3.0, 1.0)]> : tensor<2x!c>
  %y = arith.constant dense<(10.0, 20.0)> : tensor<3x!c>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a, %x : !csr, tensor<2x!c>) outs(%y : tensor<3x!c>) {
  ^bb0(%aji: !c, %xj: !c, %yi: !c):
    %adjoint = complex.conj %aji : !c
    %product = complex.mul %adjoint, %xj : !c
    %turned = complex.mul %i, %product : !c
    %sum = complex.add %yi, %turned : !c
    linalg.yield %sum : !c
  } -> tensor<3x!c>
  scf.for %k = %c0 to %c3 step %c1 {
    %z = tensor.extract %r[%k] : tensor<3x!c>
    %re = complex.re %z : !c
    %im = complex.im %z : !c
    %pair = vector.from_elements %re, %im : vector<2xf64>
    vector.print %pair : vector<2xf64>
  }
  return
}
