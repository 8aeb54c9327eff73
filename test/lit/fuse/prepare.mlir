// RUN: spargo-opt %s %{normalise} --spargo-fuse-prepare | FileCheck %s

// CHECK-LABEL: @sizes_are_checked_op_by_op
// CHECK: spargo.check_size %{{.*}} "dimension 0 of input 1", %{{.*}} "dimension 0 of input 2"
// CHECK: linalg.generic
func.func @sizes_are_checked_op_by_op(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}

// CHECK-LABEL: @splat_becomes_a_fill
// CHECK: %[[START:.*]] = linalg.fill
// CHECK: linalg.generic {{.*}} outs(%[[START]] :
func.func @splat_becomes_a_fill(%x: tensor<8xf32>) -> tensor<f32> {
  %start = arith.constant dense<3.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}
