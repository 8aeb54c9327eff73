// A run that fails names the cause and the source line, leaks nothing and keeps old output files.

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!s = tensor<?x?xf32, #CSR>
!m = tensor<?x?xf32>
!v = tensor<?xf32>
#TwoOfFour = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4]) }>

// DEFINE: %{run} = %{fails} 1 spargo run %s --device checked --stats %t.json --entry

// RUN: echo old > %t.npy
// RUN: %{run} product ones:3x4 ones:5 ones -o %t.npy | FileCheck %s --check-prefix=PRODUCT
// RUN: grep '"leaked_bytes": 0' %t.json && grep old %t.npy
func.func @product(%a: !s, %x: !v, %y: !v) -> !v {
  // PRODUCT: spargo: {{.*}}failures.mlir:[[#@LINE+1]]:8: {{.*}}3x4{{.*}}5
  %r = linalg.matvec ins(%a, %x : !s, !v) outs(%y : !v) -> !v
  return %r : !v
}

// RUN: %{run} sum ones:3 ones:4 | FileCheck %s --check-prefix=SUM
// RUN: grep '"leaked_bytes": 0' %t.json
func.func @sum(%x: !v, %y: !v) -> !v {
  // SUM: failures.mlir:[[#@LINE+1]]:8: dimension 0 of input 1 is 3, but dimension 0 of input 2 is 4
  %r = linalg.add ins(%x, %y : !v, !v) outs(%x : !v) -> !v
  return %r : !v
}

// RUN: %{run} element ones:3 3 | FileCheck %s --check-prefix=ELEMENT
func.func @element(%x: !v, %i: index) -> f32 {
  // ELEMENT: failures.mlir:[[#@LINE+1]]:8: index 3 is out of range for a dimension of size 3
  %r = tensor.extract %x[%i] : !v
  return %r : f32
}

// RUN: %{run} slice ones:3 | FileCheck %s --check-prefix=SLICE
func.func @slice(%x: !v) -> tensor<2xf32> {
  // SLICE: failures.mlir:[[#@LINE+1]]:8: index 4 is out of range for a dimension of size 3
  %r = tensor.extract_slice %x[1] [2] [3] : !v to tensor<2xf32>
  return %r : tensor<2xf32>
}

// RUN: %{run} concatenation ones:2x3 ones:2x4 | FileCheck %s --check-prefix=CONCATENATION
func.func @concatenation(%x: !m, %y: !m) -> !m {
  // CONCATENATION: failures.mlir:[[#@LINE+1]]:8: dimension 1 of input 1 is 3, but dimension 1 of input 2 is 4
  %r = tensor.concat dim(0) %x, %y : (!m, !m) -> !m
  return %r : !m
}

// RUN: %{run} reshape ones:5 2 | FileCheck %s --check-prefix=RESHAPE
func.func @reshape(%x: !v, %shape: tensor<2xi32>) -> !m {
  // RESHAPE: failures.mlir:[[#@LINE+1]]:8: the source's element count is 5, but that of the shape is 4
  %r = tensor.reshape %x(%shape) : (!v, tensor<2xi32>) -> !m
  return %r : !m
}

// RUN: %{run} cast ones:3 | FileCheck %s --check-prefix=CAST
func.func @cast(%x: !v) -> tensor<2xf32> {
  // CAST: failures.mlir:[[#@LINE+1]]:8: expected the shape of 2xf32, but got 3xf32
  %r = tensor.cast %x : !v to tensor<2xf32>
  return %r : tensor<2xf32>
}

// RUN: %{run} crowded ones:2x4 ones:4x2 ones | FileCheck %s --check-prefix=CROWDED
func.func @crowded(%w: !m, %x: !m, %c: !m) -> !m {
  %packed = sparse_tensor.convert %w : !m to tensor<?x?xf32, #TwoOfFour>
  // CROWDED: failures.mlir:[[#@LINE+1]]:8: the data is not 2:4: {{.*}} (0, 0)
  %r = linalg.matmul ins(%packed, %x : tensor<?x?xf32, #TwoOfFour>, !m) outs(%c : !m) -> !m
  return %r : !m
}

// RUN: %{run} assertion false | FileCheck %s --check-prefix=ASSERTION
func.func @assertion(%holds: i1) {
  // ASSERTION: failures.mlir:[[#@LINE+1]]:3: it does not hold
  cf.assert %holds, "it does not hold"
  return
}

// RUN: %{run} undefined | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: the program calls a function that is defined nowhere: @nowhere
func.func private @nowhere()
func.func @undefined() {
  call @nowhere() : () -> ()
  return
}

// RUN: %{run} buffer | FileCheck %s --check-prefix=BUFFER
// BUFFER: failures.mlir:[[#@LINE+1]]:1: error: the entry function cannot take or return 'memref<2xf32>'
func.func @buffer(%m: memref<2xf32>) {
  return
}

// RUN: %{run} missing | FileCheck %s --check-prefix=MISSING
// MISSING: there is no function @missing; the program defines @product @sum
// RUN: %{fails} 1 spargo run %s | FileCheck %s --check-prefix=CHOOSE
// CHOOSE: has no @main; choose one of product, sum, {{.*}} with --entry
