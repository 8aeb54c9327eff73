// RUN: spargo-opt %s --verify-diagnostics

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

func.func @inner_sizes(%a: tensor<3x4xf32, #CSR>, %x: tensor<4xf32>, %y: !v) {
  // expected-error @+1 {{has a left factor of 3 columns but a right factor of 4 rows}}
  %0 = spargo.spmv ins(%a, %x : tensor<3x4xf32, #CSR>, tensor<4xf32>) outs(%y : !v) {transpose_a}
  return
}

func.func @outer_sizes(%a: !s, %b: tensor<?x5xf32>, %c: tensor<?x6xf32>) {
  // expected-error @+1 {{has a right factor of 5 columns but an output of 6}}
  %0 = spargo.spmm ins(%a, %b : !s, tensor<?x5xf32>) outs(%c : tensor<?x6xf32>)
  return
}

func.func @dense_matrix(%a: !m, %x: !v) {
  // expected-error @+1 {{operand #0 must be a sparse matrix}}
  %0 = spargo.spmv ins(%a, %x : !m, !v) outs(%x : !v)
  return
}

func.func @scale_type(%a: !s, %x: !v, %k: f64) {
  // expected-error @+1 {{expects alpha of the output's element type 'f32', but has 'f64'}}
  %0 = spargo.spmv ins(%a, %x : !s, !v) outs(%x : !v) alpha(%k : f64)
  return
}

func.func @beta_under_mask(%s: !s, %m: !m, %k: f32) {
  // expected-error @+1 {{multiplies by its mask, so it takes no beta}}
  %0 = spargo.sddmm scale ins(%m, %m : !m, !m) outs(%s : !s) beta(%k : f32)
  return
}

func.func @chunk_fraction(%s: !s) {
  // expected-error @+1 {{expects a chunk fraction above 0 and at most 1}}
  %0 = spargo.spgemm ins(%s, %s : !s, !s) outs(%s : !s) {chunk_fraction = 2.0 : f32}
  return
}

func.func @not_structured(%s: !s, %m: !m) {
  // expected-error @+1 {{expects a left factor that is dense or structured[2, 4]}}
  %0 = spargo.spmm24 none ins(%s, %m : !s, !m) outs(%m : !m)
  return
}

func.func @permutation(%s: !s) {
  // expected-error @+1 {{expects a permutation of 2 dimensions, but has [1, 1]}}
  %0 = spargo.transpose %s [1, 1] : !s to !s
  return
}

func.func @two_numbers_for_out(%a: !s, %x: !v, %k: f32) {
  // expected-error @+1 {{takes beta or scale_out, but not both}}
  %0 = spargo.spmv ins(%a, %x : !s, !v) outs(%x : !v) scale_out(%k : f32) beta(%k : f32)
  return
}

func.func @result_shape(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a result of the shape of 'tensor<3x2xf32>', but has 'tensor<2x3xf32>'}}
  %0 = spargo.transpose %m [1, 0] : tensor<2x3xf32> to tensor<2x3xf32>
  return
}
