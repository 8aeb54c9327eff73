// RUN: spargo-opt %s | spargo-opt | FileCheck %s

// Each runtime op stands here, so that it is checked against the runtime's table.
// RUN: spargo-opt %s --spargo-own --spargo-lower | FileCheck %s --check-prefix=CALLS
// CALLS-COUNT-13: llvm.call @spargoRun

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!rows = tensor<?xi1, #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>>
!terms = tensor<?x?x?xi1, #sparse_tensor.encoding<{ map = (g, i, j) -> (g : compressed, i : compressed, j : compressed) }>>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

func.func @products(%s: !s, %m: !m, %v: !v, %k: f32) {
  // CHECK: spargo.spmv ins({{.*}}) outs({{.*}}) alpha(%arg3 : f32) beta(%arg3 : f32) {transpose_a}
  %0 = spargo.spmv ins(%s, %v : !s, !v) outs(%v : !v) alpha(%k : f32) beta(%k : f32) {transpose_a}
  // CHECK: spargo.spmm ins({{.*}}) outs({{.*}}) {transpose_b, transpose_out}
  %1 = spargo.spmm ins(%s, %m : !s, !m) outs(%m : !m) {transpose_b, transpose_out}
  // CHECK: spargo.sddmm scale ins
  %2 = spargo.sddmm scale ins(%m, %m : !m, !m) outs(%s : !s)
  // CHECK: spargo.spgemm using alg3 ins({{.*}} {chunk_fraction = 2.500000e-01 : f32}
  %3 = spargo.spgemm using alg3 ins(%s, %s : !s, !s) outs(%s : !s) {chunk_fraction = 0.25 : f32}
  // CHECK: spargo.masked_spgemm ins
  %4 = spargo.masked_spgemm ins(%s, %s : !s, !s) outs(%s : !s)
  // CHECK: spargo.spmm24 prune ins
  %5 = spargo.spmm24 prune ins(%m, %m : !m, !m) outs(%m : !m)
  // CHECK: spargo.gemm ins
  %6 = spargo.gemm ins(%m, %m : !m, !m) outs(%m : !m)
  // CHECK: spargo.triangular_solve %arg0, %arg2 {transpose, upper}
  %x = spargo.triangular_solve %s, %v {upper, transpose} : (!s, !v) -> !v
  // CHECK: spargo.ilu0 %arg0
  %lu = spargo.ilu0 %s : (!s) -> !s
  // CHECK: spargo.ic0 %arg0
  %ll = spargo.ic0 %s : (!s) -> !s
  // CHECK: spargo.colour %arg0
  %colours = spargo.colour %s : (!s) -> tensor<?xi64>
  // CHECK: spargo.aggregate %arg0
  %groups = spargo.aggregate %s : (!s) -> tensor<?xi64>
  // CHECK: spargo.convert %arg0 : {{.*}} to tensor<?x?xf32>
  %7 = spargo.convert %s : !s to !m
  // CHECK: spargo.transpose %arg0 [1, 0]
  %8 = spargo.transpose %s [1, 0] : !s to !s
  // CHECK: scale_a(%arg3 : f32) scale_out(%arg3 : f32) bias_vector(%arg2 : tensor<?xf32>) dot_with(%arg2 : tensor<?xf32> -> tensor<f32>) {relu}
  %9, %dot = spargo.spmv ins(%s, %v : !s, !v) outs(%v : !v) scale_a(%k : f32) scale_out(%k : f32)
      bias_vector(%v : !v) dot_with(%v : !v -> tensor<f32>) {relu}
  // CHECK: spargo.attention softmax ins({{.*}}) scale(%arg3 : f32) {divides}
  %10 = spargo.attention softmax ins(%s, %m, %m, %m : !s, !m, !m, !m) outs(%m : !m) scale(%k : f32) {divides}
  %n = arith.constant 4 : index
  %first = arith.constant 0 : i64
  // CHECK: %[[ROWS:.*]] = spargo.pattern(%arg0) [%c4, %c4] {cover = array<i64: 1>
  %rows = spargo.pattern (%s) [%n, %n]
      {indices = array<i64: 1, 0, 0, 0, 1, 0>, cover = array<i64: 1>, loops = array<i32: 0>} : (!s) -> !rows
  // CHECK: spargo.terms(%arg0) [%c4, %c4] by %[[ROWS]] : {{.*}} from %c0_i64
  %terms, %next = spargo.terms (%s) [%n, %n] by %rows : !rows from %first
      {indices = array<i64: 1, 0, 0, 0, 1, 0>, cover = array<i64: 1>, loops = array<i32: 0, 1>}
      : (!s) -> (!terms, tensor<i64>)
  // CHECK: spargo.entries %arg2
  %places, %values = spargo.entries %v : !v -> tensor<?xindex>, !v
  return
}
