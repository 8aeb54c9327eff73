// RUN: spargo-opt %s %{normalise} --spargo-recognise --spargo-fuse-elementwise --spargo-fuse-masks \
// RUN:   --spargo-simplify | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<8x8xf32, #CSR>
!m = tensor<8x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @product_is_sampled_under_a_mask
// CHECK-NOT: spargo.gemm
// CHECK: spargo.sddmm
// CHECK: math.exp
func.func @product_is_sampled_under_a_mask(%mask: !s, %u: !m, %v: !m) -> !s {
  %zeros = arith.constant dense<0.0> : !m
  %scores = linalg.matmul ins(%u, %v : !m, !m) outs(%zeros : !m) -> !m
  %powers = linalg.exp ins(%scores : !m) outs(%scores : !m) -> !m
  %masked = linalg.mul ins(%mask, %powers : !s, !m) outs(%mask : !s) -> !s
  return %masked : !s
}

// CHECK-LABEL: @a_term_is_no_mask
// CHECK: spargo.gemm
// CHECK-NOT: spargo.sddmm
func.func @a_term_is_no_mask(%term: !s, %u: !m, %v: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %scores = linalg.matmul ins(%u, %v : !m, !m) outs(%zeros : !m) -> !m
  %powers = linalg.exp ins(%scores : !m) outs(%scores : !m) -> !m
  %sum = linalg.add ins(%term, %powers : !s, !m) outs(%powers : !m) -> !m
  return %sum : !m
}
