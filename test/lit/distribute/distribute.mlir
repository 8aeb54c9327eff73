// RUN: spargo compile %s --distributed --emit=distribute | FileCheck %s
// RUN: spargo explain %s --distributed --entry product | FileCheck %s --check-prefix=EXPLAIN

!sparse = tensor<?x?xf64, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
!vec = tensor<?xf64>

// The own block runs while the ghosts travel.
// CHECK-LABEL: func @product
// CHECK-SAME:  -> (tensor<?xf64> {{.*}}spargo.split = 0
// CHECK:       spargo.halo_start
// CHECK:       %[[OWN:.*]] = spargo.spmv ins(%arg0, %arg1
// CHECK:       %[[GHOSTS:.*]] = spargo.halo_finish
// CHECK:       spargo.spmv ins(%{{.*}}, %[[GHOSTS]] {{.*}} outs(%[[OWN]]
// EXPLAIN:     distribute.mlir:[[#@LINE+2]]:8 halo device an exchange
func.func @product(%a: !sparse, %x: !vec, %y: !vec) -> !vec {
  %z = linalg.matvec ins(%a, %x : !sparse, !vec) outs(%y : !vec) -> !vec
  return %z : !vec
}

// Here it runs while the partial results travel.
// CHECK-LABEL: func @transposed
// CHECK:       %[[PARTS:.*]] = spargo.spmv
// CHECK:       spargo.halo_start %[[PARTS]]{{.*}}returns
// CHECK:       spargo.spmv ins(%arg0
// CHECK:       spargo.halo_fold
func.func @transposed(%a: !sparse, %x: !vec, %y: !vec) -> !vec {
  %z = linalg.vecmat ins(%x, %a : !vec, !sparse) outs(%y : !vec) -> !vec
  return %z : !vec
}

// CHECK-LABEL: func @neighbouring_totals
// CHECK:       spargo.all_reduce %{{[^ ]*}}, %
// CHECK-NOT:   spargo.all_reduce
// CHECK:       return
func.func @neighbouring_totals(%x: !vec, %y: !vec) -> (f64, f64) {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %xx = linalg.dot ins(%x, %x : !vec, !vec) outs(%zero : tensor<f64>) -> tensor<f64>
  %first = tensor.extract %xx[] : tensor<f64>
  %xy = linalg.dot ins(%x, %y : !vec, !vec) outs(%zero : tensor<f64>) -> tensor<f64>
  %second = tensor.extract %xy[] : tensor<f64>
  return %first, %second : f64, f64
}

// A start that is not neutral counts on one rank alone.
// CHECK-LABEL: func @started_total
// CHECK:       spargo.extent
// CHECK:       scf.if
// CHECK:       spargo.all_reduce
func.func @started_total(%x: !vec, %start: tensor<f64>) -> tensor<f64> {
  %xx = linalg.dot ins(%x, %x : !vec, !vec) outs(%start : tensor<f64>) -> tensor<f64>
  return %xx : tensor<f64>
}
