// RUN: spargo-opt %s %{normalise} --spargo-recognise --spargo-simplify | FileCheck %s --implicit-check-not=linalg.

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>
#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @zero_fill_is_beta_zero
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: spargo.spmv ins(%arg0, %arg1 : {{.*}}) outs(%arg2 : {{.*}}) beta(%[[ZERO]] : f32){{$}}
func.func @zero_fill_is_beta_zero(%a: !s, %x: !v, %y: !v) -> !v {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%y : !v) -> !v
  %r = linalg.matvec ins(%a, %x : !s, !v) outs(%zeros : !v) -> !v
  return %r : !v
}

// CHECK-LABEL: @scalings_stay_with_their_operands
// CHECK: spargo.spmv ins(%arg0, %arg1 : {{.*}}) outs(%arg2 : {{.*}}) scale_b(%arg3 : f32) scale_out(%arg4 : f32){{$}}
func.func @scalings_stay_with_their_operands(%a: !s, %x: !v, %y: !v, %alpha: f32, %beta: f32) -> !v {
  %ax = linalg.map ins(%x : !v) outs(%x : !v) (%xi: f32, %unused: f32) {
    %v = arith.mulf %xi, %alpha : f32
    linalg.yield %v : f32
  }
  %by = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%y : !v) {
  ^bb0(%yi: f32):
    %v = arith.mulf %beta, %yi : f32
    linalg.yield %v : f32
  } -> !v
  %r = linalg.matvec ins(%a, %ax : !s, !v) outs(%by : !v) -> !v
  return %r : !v
}

// CHECK-LABEL: @transposes_cancel
// CHECK: spargo.spmm ins(%arg0, %arg1 : {{.*}}) outs(%arg2 : {{.*}}) {transpose_b, transpose_out}
func.func @transposes_cancel(%a: !s, %b: !m, %c: !m) -> !m {
  %at = linalg.transpose ins(%a : !s) outs(%a : !s) permutation = [1, 0]
  %r = linalg.matmul ins(%b, %at : !m, !s) outs(%c : !m) -> !m
  return %r : !m
}

// CHECK-LABEL: @widening_folds
// CHECK: spargo.spmv ins(%arg0, %arg1 : {{.*}}, tensor<?xf16>)
func.func @widening_folds(%a: !s, %x: tensor<?xf16>, %y: !v) -> !v {
  %wide = linalg.copy ins(%x : tensor<?xf16>) outs(%y : !v) -> !v
  %r = linalg.matvec ins(%a, %wide : !s, !v) outs(%y : !v) -> !v
  return %r : !v
}

// CHECK-LABEL: @rounding_stays
// CHECK: %[[ROUNDED:.*]] = linalg.generic
// CHECK: linalg.yield
// CHECK: spargo.spmv ins(%arg0, %[[ROUNDED]] :
func.func @rounding_stays(%a: !s, %x: !v, %room: tensor<?xf16>) -> !v {
  %narrow = linalg.copy ins(%x : !v) outs(%room : tensor<?xf16>) -> tensor<?xf16>
  %r = linalg.matvec ins(%a, %narrow : !s, tensor<?xf16>) outs(%x : !v) -> !v
  return %r : !v
}

// CHECK-LABEL: @masked_product_is_never_formed
// CHECK-NOT: tensor<110000x110000xf32>
// CHECK: spargo.sddmm scale ins(%arg1, %arg2 : {{.*}}) outs(%arg0 :
func.func @masked_product_is_never_formed(%s: !s, %a: !m, %b: !m) -> !s {
  %zeros = arith.constant dense<0.0> : tensor<110000x110000xf32>
  %full = linalg.matmul ins(%a, %b : !m, !m) outs(%zeros : tensor<110000x110000xf32>) -> tensor<110000x110000xf32>
  %r = linalg.mul ins(%s, %full : !s, tensor<110000x110000xf32>) outs(%s : !s) -> !s
  return %r : !s
}

// CHECK-LABEL: @product_that_is_used_again_is_formed
// CHECK: spargo.gemm
// CHECK: linalg.generic
// CHECK: linalg.yield
func.func @product_that_is_used_again_is_formed(%s: !s, %a: !m, %n: index) -> (!s, !m) {
  %room = tensor.empty(%n, %n) : !m
  %full = linalg.matmul ins(%a, %a : !m, !m) outs(%room : !m) -> !m
  %r = linalg.mul ins(%s, %full : !s, !m) outs(%s : !s) -> !s
  return %r, %full : !s, !m
}

// CHECK-LABEL: @dense24_prunes_the_first_input
// CHECK: spargo.spmm24 prune_and_check ins(%arg0, %arg1 :
func.func @dense24_prunes_the_first_input(%w: !m, %x: !m, %c: !m) -> !m {
  %r = linalg.matmul {DENSE24} ins(%w, %x : !m, !m) outs(%c : !m) -> !m
  return %r : !m
}
