// RUN: spargo-opt %s --spargo-expose-storage | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

// CHECK-LABEL: @a_loop_of_reads_has_one_view
// CHECK: %[[VIEW:.*]] = spargo.view %arg0
// CHECK: scf.for
// CHECK: spargo.check_index
// CHECK: memref.load %[[VIEW]]
// CHECK: }
// CHECK-NEXT: spargo.keep_alive %arg0
func.func @a_loop_of_reads_has_one_view(%x: !v, %n: index) {
  scf.for %i = %n to %n step %n {
    %value = tensor.extract %x[%i] : !v
    vector.print %value : f32
  }
  return
}

// CHECK-LABEL: @an_alias_keeps_the_tensor
// CHECK: spargo.view %arg0[2] :
// CHECK: memref.load
// CHECK-NEXT: spargo.keep_alive %arg0
func.func @an_alias_keeps_the_tensor(%a: !s, %i: index) -> f32 {
  %values = sparse_tensor.values %a : !s to memref<?xf32>
  %alias = memref.cast %values : memref<?xf32> to memref<4xf32>
  %value = memref.load %alias[%i] : memref<4xf32>
  return %value : f32
}

// CHECK-LABEL: @a_view_that_escapes_is_pinned
// CHECK: spargo.view %arg0[0] {pinned, writable}
func.func @a_view_that_escapes_is_pinned(%a: !s) -> memref<?xindex> {
  %positions = sparse_tensor.positions %a {level = 1 : index} : !s to memref<?xindex>
  return %positions : memref<?xindex>
}

// CHECK-LABEL: @a_written_buffer_is_a_copy
// CHECK: %[[COPY:.*]] = memref.alloc
// CHECK: memref.store %arg1, %[[COPY]]
// CHECK-NEXT: memref.dealloc %[[COPY]]
func.func @a_written_buffer_is_a_copy(%x: !v, %value: f32, %i: index) {
  %buffer = bufferization.to_buffer %x : !v to memref<?xf32>
  memref.store %value, %buffer[%i] : memref<?xf32>
  return
}
