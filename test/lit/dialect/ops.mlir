// RUN: spargo-opt %s | spargo-opt | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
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
  // CHECK: spargo.convert %arg0 : {{.*}} to tensor<?x?xf32>
  %7 = spargo.convert %s : !s to !m
  // CHECK: spargo.transpose %arg0 [1, 0]
  %8 = spargo.transpose %s [1, 0] : !s to !s
  return
}
