// RUN: spargo-opt %s %{normalise} --spargo-fuse-prepare --spargo-fuse-device-scalars \
// RUN:   --spargo-fuse-elementwise --spargo-simplify | FileCheck %s

!v = tensor<?xf64>

// CHECK-LABEL: @total_is_carried_as_a_tensor
// CHECK: scf.for {{.*}} -> (tensor<?xf64>, tensor<f64>)
// CHECK-NOT: tensor.extract
// CHECK: linalg.generic
// CHECK: tensor.extract
// CHECK: math.sqrt
// CHECK: linalg.yield %{{.*}}, %{{.*}} : f64, f64
// CHECK-NOT: {{linalg.generic|tensor.extract}}
// CHECK: scf.yield
func.func @total_is_carried_as_a_tensor(%start: !v, %first: f64, %steps: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0.0> : tensor<f64>
  %end:2 = scf.for %step = %c0 to %steps step %c1 iter_args(%x = %start, %square = %first) -> (!v, f64) {
    %norm = math.sqrt %square : f64
    %y = linalg.map ins(%x : !v) outs(%x : !v) (%xi: f64, %old: f64) {
      %share = arith.divf %xi, %norm : f64
      linalg.yield %share : f64
    }
    %sum = linalg.dot ins(%y, %y : !v, !v) outs(%zero : tensor<f64>) -> tensor<f64>
    %next = tensor.extract %sum[] : tensor<f64>
    scf.yield %y, %next : !v, f64
  }
  return %end#0 : !v
}

// CHECK-LABEL: @host_scalar_stays_one
// CHECK: scf.for {{.*}} -> (f64)
func.func @host_scalar_stays_one(%x: !v, %steps: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %sum = scf.for %i = %c0 to %steps step %c1 iter_args(%so_far = %zero) -> f64 {
    %xi = tensor.extract %x[%i] : !v
    %next = arith.addf %so_far, %xi : f64
    scf.yield %next : f64
  }
  return %sum : f64
}
