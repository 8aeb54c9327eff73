// RUN: spargo-opt %s --spargo-desugar --spargo-simplify | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

// CHECK-LABEL: @hints_go
// CHECK-NEXT: return %arg0
func.func @hints_go(%x: !v, %y: !v) -> !v {
  %copy = bufferization.alloc_tensor() copy(%x) : !v
  %stored = bufferization.materialize_in_destination %copy in %y : (!v, !v) -> !v
  bufferization.dealloc_tensor %y : !v
  return %stored : !v
}

// CHECK-LABEL: @sparse_literal_is_never_dense
// CHECK-NEXT: arith.constant sparse<{{.*}} : tensor<1000000x1000000xf32, #sparse>
func.func @sparse_literal_is_never_dense() -> !s {
  %literal = arith.constant sparse<[[5, 7]], [1.0]> : tensor<1000000x1000000xf32>
  %a = sparse_tensor.convert %literal : tensor<1000000x1000000xf32> to !s
  return %a : !s
}

// CHECK-LABEL: @foreach_is_a_loop
// CHECK: %[[ENTRIES:.*]]:3 = spargo.entries %arg0
// CHECK: scf.for %[[I:.*]] = %c0
// CHECK: tensor.extract %[[ENTRIES]]#2[%[[I]]]
func.func @foreach_is_a_loop(%a: !s) {
  sparse_tensor.foreach in %a : !s do {
  ^bb0(%i: index, %j: index, %value: f32):
    vector.print %value : f32
  }
  return
}
