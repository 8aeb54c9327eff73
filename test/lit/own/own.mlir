// RUN: spargo-opt %s --spargo-own | FileCheck %s --implicit-check-not=spargo.re

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

// CHECK-LABEL: @last_use_works_in_place
// CHECK: spargo.spmv {{.*}} outs(%arg2 :
// CHECK-DAG: spargo.release %arg0
// CHECK-DAG: spargo.release %arg1
func.func @last_use_works_in_place(%a: !s, %x: !v, %y: !v) -> !v {
  %r = spargo.spmv ins(%a, %x : !s, !v) outs(%y : !v)
  return %r : !v
}

// CHECK-LABEL: @factor_is_not_overwritten
// CHECK: %[[COPY:.*]] = spargo.retain %arg1
// CHECK: spargo.spmv {{.*}} outs(%[[COPY]] :
// CHECK: spargo.release %arg1
func.func @factor_is_not_overwritten(%a: !s, %x: !v) -> (!s, !v) {
  %r = spargo.spmv ins(%a, %x : !s, !v) outs(%x : !v)
  return %a, %r : !s, !v
}

// CHECK-LABEL: @loop_keeps_what_it_did_not_carry
// CHECK: scf.for {{.*}} iter_args(%[[X:.*]] = %arg1)
// CHECK: spargo.retain %arg2
// CHECK: spargo.spmv
// CHECK: spargo.release %[[X]]
// CHECK: }
// CHECK: spargo.release %arg2
func.func @loop_keeps_what_it_did_not_carry(%a: !s, %start: !v, %b: !v, %n: index) -> (!s, !v) {
  %end = scf.for %i = %n to %n step %n iter_args(%x = %start) -> !v {
    %next = spargo.spmv ins(%a, %x : !s, !v) outs(%b : !v)
    scf.yield %next : !v
  }
  return %a, %end : !s, !v
}

// CHECK-LABEL: @each_branch_releases_the_other_value
// CHECK: scf.if
// CHECK-NEXT: spargo.release %arg2
// CHECK: else
// CHECK-NEXT: spargo.release %arg1
func.func @each_branch_releases_the_other_value(%first: i1, %x: !v, %y: !v) -> !v {
  %r = scf.if %first -> !v {
    scf.yield %x : !v
  } else {
    scf.yield %y : !v
  }
  return %r : !v
}
