// RUN: spargo-opt %s %{normalise} --spargo-fuse-prepare --spargo-fuse-loop-control \
// RUN:   --spargo-fuse-device-scalars --spargo-simplify --spargo-generate --spargo-mark-loops \
// RUN:   | FileCheck %s

!v = tensor<?xf64>

// CHECK-LABEL: @count_and_test_move_to_the_device
// CHECK: scf.while
// CHECK-NEXT: spargo.repeat while %[[GOING:[^ ]*]] : tensor<i1> with({{.*}}) : (tensor<?xf64>, tensor<i32>, tensor<i1>)
// CHECK-NEXT: tensor.extract %[[GOING]]
// CHECK-NOT: {{tensor.extract|cf.assert}}
// CHECK: scf.yield
// CHECK: cf.assert {{.*}} "too many"
func.func @count_and_test_move_to_the_device(%start: !v, %most: i32) -> (!v, i32) {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %half = arith.constant 0.5 : f64
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end:2 = scf.while (%x = %start, %k = %first) : (!v, i32) -> (!v, i32) {
    %sum = linalg.dot ins(%x, %x : !v, !v) outs(%zero : tensor<f64>) -> tensor<f64>
    %square = tensor.extract %sum[] : tensor<f64>
    %far = arith.cmpf ogt, %square, %half : f64
    scf.condition(%far) %x, %k : !v, i32
  } do {
  ^bb0(%x: !v, %k: i32):
    %y = linalg.mul ins(%x, %x : !v, !v) outs(%x : !v) -> !v
    %few = arith.cmpi slt, %k, %most : i32
    cf.assert %few, "too many"
    %next = arith.addi %k, %one : i32
    scf.yield %y, %next : !v, i32
  }
  return %end#0, %end#1 : !v, i32
}

// CHECK-LABEL: @counted
// CHECK: %[[MADE:.*]] = spargo.repeat up_to %[[LEFT:[^ ]*]] with
// CHECK-NEXT: arith.subi %[[LEFT]], %[[MADE]]
func.func @counted(%start: !v, %steps: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %start) -> !v {
    %y = linalg.mul ins(%x, %x : !v, !v) outs(%x : !v) -> !v
    scf.yield %y : !v
  }
  return %end : !v
}

// CHECK-LABEL: @trips_that_differ_stay_with_the_host
// CHECK-NOT: spargo.repeat
// CHECK: return
func.func @trips_that_differ_stay_with_the_host(%start: !v, %by: !v, %steps: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %start) -> !v {
    %scale = tensor.extract %by[%i] : !v
    %y = linalg.map ins(%x : !v) outs(%x : !v) (%xi: f64, %old: f64) {
      %scaled = arith.mulf %xi, %scale : f64
      linalg.yield %scaled : f64
    }
    scf.yield %y : !v
  }
  return %end : !v
}
