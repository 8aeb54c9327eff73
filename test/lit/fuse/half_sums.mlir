// RUN: spargo-opt %s %{normalise} --spargo-fuse-half-sums | FileCheck %s

// CHECK-LABEL: @sum_is_rounded_once
// CHECK: iterator_types = ["reduction"]} ins(%{{.*}} : tensor<8xf16>) outs(%{{.*}} : tensor<f32>)
// CHECK: arith.addf %{{.*}} : f32
// CHECK: arith.truncf %{{.*}} : f32 to f16
func.func @sum_is_rounded_once(%x: tensor<8xf16>, %start: tensor<f16>) -> tensor<f16> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<8xf16>) outs(%start : tensor<f16>) dimensions = [0]
  return %sum : tensor<f16>
}

// CHECK-LABEL: @maximum_needs_no_more_digits
// CHECK-NOT: f32
func.func @maximum_needs_no_more_digits(%x: tensor<8xf16>, %start: tensor<f16>) -> tensor<f16> {
  %most = linalg.reduce { arith.maximumf } ins(%x : tensor<8xf16>) outs(%start : tensor<f16>) dimensions = [0]
  return %most : tensor<f16>
}
