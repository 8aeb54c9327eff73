// What MLIR's own sparse programs lean on: files named by TENSOR0 and TENSOR1, printing and the clock.

// RUN: printf '%%%%%%%%MatrixMarket matrix coordinate real general\n2 3 2\n2 1 4\n1 3 0.5\n' > %t.mtx
// RUN: env TENSOR0=%t.mtx TENSOR1=%t.tns spargo run %s --device checked | FileCheck %s
// RUN: FileCheck %s --check-prefix=FILE < %t.tns
// RUN: %{fails} 1 spargo run %s | FileCheck %s --check-prefix=UNSET

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>

func.func private @getTensorFilename(index) -> !llvm.ptr
func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printMemref1dF32(memref<?xf32>) attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = call @rtclock() : () -> f64
  %input = call @getTensorFilename(%c0) : (index) -> !llvm.ptr
  // UNSET: helpers.mlir:[[#@LINE+1]]:8: {{.*}}TENSOR0 is not set
  %a = sparse_tensor.new %input : !llvm.ptr to !s

  // CHECK: ---- Sparse Tensor ----
  // CHECK-NEXT: nse = 2
  // CHECK-NEXT: dim = ( 2, 3 )
  // CHECK-NEXT: lvl = ( 2, 3 )
  // CHECK-NEXT: pos[1] : ( 0, 1, 2 )
  // CHECK-NEXT: crd[1] : ( 2, 0 )
  // CHECK-NEXT: values : ( 0.5, 4 )
  sparse_tensor.print %a : !s

  // CHECK: rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1]
  // CHECK-NEXT: [0, 0, 0.5]
  %dense = sparse_tensor.convert %a : !s to !m
  %unranked = tensor.cast %dense : !m to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()

  // CHECK: [0.5, 4]
  %values = sparse_tensor.values %a : !s to memref<?xf32>
  call @printMemref1dF32(%values) : (memref<?xf32>) -> ()

  // FILE: 1 3 0.5
  // FILE-NEXT: 2 1 4
  %output = call @getTensorFilename(%c1) : (index) -> !llvm.ptr
  sparse_tensor.out %a, %output : !s, !llvm.ptr

  // CHECK-NEXT: 1
  %end = call @rtclock() : () -> f64
  %later = arith.cmpf oge, %end, %start : f64
  vector.print %later : i1
  return
}
