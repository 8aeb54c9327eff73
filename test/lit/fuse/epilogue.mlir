// RUN: spargo-opt %s %{normalise} --spargo-recognise --spargo-fuse-prepare --spargo-fuse-epilogue \
// RUN:   --spargo-simplify | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<8x8xf32, #CSR>
!m = tensor<8x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @relu_and_dot_join_the_product
// CHECK: spargo.spmv {{.*}}dot_with{{.*}}relu
// CHECK-NOT: linalg.generic
func.func @relu_and_dot_join_the_product(%a: !s, %x: !v) -> (!v, tensor<f32>) {
  %zeros = arith.constant dense<0.0> : !v
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.matvec ins(%a, %x : !s, !v) outs(%zeros : !v) -> !v
  %positive = linalg.max ins(%y, %zeros : !v, !v) outs(%y : !v) -> !v
  %dot = linalg.dot ins(%positive, %x : !v, !v) outs(%zero : tensor<f32>) -> tensor<f32>
  return %positive, %dot : !v, tensor<f32>
}

// CHECK-LABEL: @result_that_is_needed_too_stays
// CHECK: spargo.spmv
// CHECK-NOT: relu
// CHECK: arith.maximumf
func.func @result_that_is_needed_too_stays(%a: !s, %x: !v) -> (!v, !v) {
  %zeros = arith.constant dense<0.0> : !v
  %y = linalg.matvec ins(%a, %x : !s, !v) outs(%zeros : !v) -> !v
  %positive = linalg.max ins(%y, %zeros : !v, !v) outs(%y : !v) -> !v
  return %y, %positive : !v, !v
}
