// RUN: spargo-opt %s %{normalise} --spargo-fuse-siblings | FileCheck %s

!v = tensor<8xf32>
!t = tensor<f32>

// CHECK-LABEL: @two_totals_share_one_pass
// CHECK: %[[BOTH:.*]]:2 = linalg.generic
// CHECK: return %[[BOTH]]#0, %[[BOTH]]#1
func.func @two_totals_share_one_pass(%x: !v, %start: !t) -> (!t, !t) {
  %sum = linalg.reduce { arith.addf } ins(%x : !v) outs(%start : !t) dimensions = [0]
  %most = linalg.reduce { arith.maximumf } ins(%x : !v) outs(%start : !t) dimensions = [0]
  return %sum, %most : !t, !t
}

// CHECK-LABEL: @total_that_starts_from_the_other_waits_for_it
// CHECK-COUNT-2: linalg.generic
func.func @total_that_starts_from_the_other_waits_for_it(%x: !v, %start: !t) -> !t {
  %sum = linalg.reduce { arith.addf } ins(%x : !v) outs(%start : !t) dimensions = [0]
  %most = linalg.reduce { arith.maximumf } ins(%x : !v) outs(%sum : !t) dimensions = [0]
  return %most : !t
}
