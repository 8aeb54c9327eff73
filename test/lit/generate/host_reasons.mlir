// RUN: spargo explain %s | FileCheck %s

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#ij = affine_map<(i, j) -> (i, j)>
!s = tensor<?x?xf32, #CSR>
!v = tensor<?xf32>

func.func @two_patterns(%a: !s) -> (!s, !s) {
  // CHECK: host_reasons.mlir:[[@LINE+1]]:{{.*}} host {{ *}}its sparse results have different patterns; it runs on dense copies
  %r:2 = linalg.generic {indexing_maps = [#ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%a : !s) outs(%a, %a : !s, !s) {
  ^bb0(%entry: f32, %first: f32, %second: f32):
    %power = math.exp %entry : f32
    linalg.yield %entry, %power : f32, f32
  } -> (!s, !s)
  // CHECK-NOT: sparse_tensor.print
  sparse_tensor.print %r#0 : !s
  return %r#0, %r#1 : !s, !s
}

func.func @recurrence(%x: !v, %start: tensor<f32>) -> tensor<f32> {
  // CHECK: host_reasons.mlir:[[@LINE+1]]:{{.*}} host {{.*}} not known to be associative
  %r = linalg.reduce ins(%x : !v) outs(%start : tensor<f32>) dimensions = [0] (%xi: f32, %so_far: f32) {
    %next = arith.subf %xi, %so_far : f32
    linalg.yield %next : f32
  }
  return %r : tensor<f32>
}

func.func @quadruple_precision(%x: !v) -> !v {
  // CHECK: host_reasons.mlir:[[@LINE+1]]:{{.*}} host {{ *}}its body has a arith.extf
  %r = linalg.map outs(%x : !v) (%old: f32) {
    %wide = arith.extf %old : f32 to f128
    %square = arith.mulf %wide, %wide : f128
    %narrow = arith.truncf %square : f128 to f32
    linalg.yield %narrow : f32
  }
  return %r : !v
}

func.func private @rtclock() -> f64

func.func @call_in_the_body(%x: tensor<?xf64>) -> tensor<?xf64> {
  // CHECK: host_reasons.mlir:[[@LINE+1]]:{{.*}} host {{ *}}its body has a func.call
  %r = linalg.map outs(%x : tensor<?xf64>) (%old: f64) {
    %now = func.call @rtclock() : () -> f64
    linalg.yield %now : f64
  }
  return %r : tensor<?xf64>
}
