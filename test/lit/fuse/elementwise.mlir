// RUN: spargo-opt %s %{normalise} --spargo-fuse-elementwise | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<8x8xf32, #CSR>
!m = tensor<8x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @map_joins_the_reduction_that_reads_it
// CHECK: linalg.generic {{.*}} ["parallel", "reduction"]
// CHECK: math.exp
// CHECK-NEXT: arith.addf
// CHECK-NOT: linalg.generic
func.func @map_joins_the_reduction_that_reads_it(%a: !m, %start: !v) -> !v {
  %powers = linalg.exp ins(%a : !m) outs(%a : !m) -> !m
  %sums = linalg.reduce { arith.addf } ins(%powers : !m) outs(%start : !v) dimensions = [1]
  return %sums : !v
}

// CHECK-LABEL: @broadcast_map_stays_apart
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
// CHECK: linalg.generic
func.func @broadcast_map_stays_apart(%x: !v, %out: !m) -> !m {
  %powers = linalg.exp ins(%x : !v) outs(%x : !v) -> !v
  %rows = linalg.broadcast ins(%powers : !v) outs(%out : !m) dimensions = [0]
  return %rows : !m
}

// The zeros of a dense result are no absent entries: against Inf they give NaN.
// CHECK-LABEL: @dense_zeros_stay_zeros
// CHECK: linalg.generic
// CHECK: arith.negf
// CHECK: %[[FILLED:.*]] = sparse_tensor.unary
// CHECK: absent = {
// CHECK-NEXT: sparse_tensor.yield
// CHECK: arith.mulf %[[FILLED]]
// CHECK-NOT: linalg.generic
func.func @dense_zeros_stay_zeros(%a: !s, %b: !m) -> !m {
  %negated = linalg.negf ins(%a : !s) outs(%b : !m) -> !m
  %product = linalg.mul ins(%negated, %b : !m, !m) outs(%b : !m) -> !m
  return %product : !m
}

// CHECK-LABEL: @cancelling_integers_keep_their_entries
// RUN: spargo compile %s --entry cancelling_integers_keep_their_entries --emit=generate \
// RUN:   | FileCheck %s --check-prefix=PATTERN
// PATTERN: spargo.launch "a map over stored entries"
// PATTERN-NOT: spargo.launch
!i = tensor<8x8xi64, #CSR>
func.func @cancelling_integers_keep_their_entries(%a: !i) -> !i {
  %zero = arith.constant 0 : i64
  %negated = linalg.map ins(%a : !i) outs(%a : !i) (%entry: i64, %old: i64) {
    %opposite = arith.subi %zero, %entry : i64
    linalg.yield %opposite : i64
  }
  %sum = linalg.add ins(%negated, %a : !i, !i) outs(%a : !i) -> !i
  return %sum : !i
}
