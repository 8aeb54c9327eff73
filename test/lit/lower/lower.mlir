// RUN: spargo-opt %s --spargo-own --spargo-lower --canonicalize | FileCheck %s --implicit-check-not=tensor

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

// CHECK-LABEL: func.func @spargo.entry.repeat(%arg0: !llvm.ptr, %arg1: !llvm.ptr)
// CHECK: llvm.mlir.addressof @spargo.import.spmv
// CHECK: llvm.call @spargoImport(%arg0,
// CHECK-LABEL: func.func private @repeat(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: index) -> !llvm.ptr
// CHECK-NOT: @spargoImport
// CHECK: scf.for
// CHECK: llvm.call @spargoEnter(%arg0,
// CHECK-NEXT: llvm.call @spargoRun(%arg0,
// CHECK: llvm.mlir.global external constant @spargo.signature.repeat
func.func @repeat(%a: !s, %start: !v, %n: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%x = %start) -> !v {
    %next = spargo.spmv ins(%a, %x : !s, !v) outs(%x : !v) {transpose_a}
    scf.yield %next : !v
  }
  return %end : !v
}
