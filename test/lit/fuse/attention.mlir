// RUN: spargo-opt %s --inline %{normalise} --spargo-recognise --spargo-fuse-prepare \
// RUN:   --spargo-fuse-attention --spargo-simplify | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<8x8xf32, #CSR>
!m = tensor<8x8xf32>
!v = tensor<8xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

func.func private @weights(%mask: !s, %q: !m, %k: !m) -> !s {
  %zeros = arith.constant dense<0.0> : !m
  %none = arith.constant dense<0.0> : !v
  %all = linalg.matmul ins(%q, %k : !m, !m) outs(%zeros : !m) -> !m
  %scores = linalg.mul ins(%mask, %all : !s, !m) outs(%mask : !s) -> !s
  %sums = linalg.reduce { arith.addf } ins(%scores : !s) outs(%none : !v) dimensions = [1]
  %shares = linalg.elementwise kind=#linalg.elementwise_kind<div> indexing_maps = [#ij, #i, #ij]
      ins(%scores, %sums : !s, !v) outs(%scores : !s) -> !s
  return %shares : !s
}

// CHECK-LABEL: @scores_are_never_stored
// CHECK-NOT: spargo.sddmm
// CHECK: spargo.attention
// CHECK-NOT: spargo.spmm
func.func @scores_are_never_stored(%mask: !s, %q: !m, %k: !m, %values: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %weights = call @weights(%mask, %q, %k) : (!s, !m, !m) -> !s
  %mixed = linalg.matmul ins(%weights, %values : !s, !m) outs(%zeros : !m) -> !m
  return %mixed : !m
}

// CHECK-LABEL: @weights_that_are_returned_are_stored
// CHECK: spargo.sddmm
// CHECK: spargo.spmm
func.func @weights_that_are_returned_are_stored(%mask: !s, %q: !m, %k: !m, %values: !m) -> (!s, !m) {
  %zeros = arith.constant dense<0.0> : !m
  %weights = call @weights(%mask, %q, %k) : (!s, !m, !m) -> !s
  %mixed = linalg.matmul ins(%weights, %values : !s, !m) outs(%zeros : !m) -> !m
  return %weights, %mixed : !s, !m
}
