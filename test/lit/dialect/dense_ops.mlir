// RUN: spargo-opt %s | spargo-opt | FileCheck %s
// RUN: spargo-opt %s --spargo-own --spargo-lower | FileCheck %s --check-prefix=CALLS
// CALLS-COUNT-2: llvm.call @spargoRun

!stack = tensor<?x?x?xf32>

func.func @factors(%a: !stack) -> !stack {
  // CHECK: spargo.decompose %arg0 {method = 2 : i32}
  %r, %q = spargo.decompose %a {method = 2 : i32} : (!stack) -> (!stack, !stack)
  // CHECK: spargo.dense_solve %{{.*}}, %{{.*}} {upper}
  %x = spargo.dense_solve %r, %q {upper} : (!stack, !stack) -> !stack
  return %x : !stack
}
