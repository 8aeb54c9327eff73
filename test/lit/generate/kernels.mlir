// RUN: spargo-opt %s --split-input-file %{normalise} --spargo-generate=for-gpu=false | FileCheck %s
// RUN: spargo-opt %s --split-input-file %{normalise} --spargo-generate=for-host=false \
// RUN:   | FileCheck %s --check-prefix=GPU

!v = tensor<?xf32>

// CHECK-LABEL: @equal_ops_share_a_kernel
// CHECK: spargo.launch "a map"{{.*}} recipe [0,
// CHECK: spargo.launch "a map"{{.*}} recipe [1,
// CHECK: spargo.launch "a map"{{.*}} recipe [0,
// CHECK: llvm.func internal @spargo.work0
// CHECK: math.exp
// CHECK: llvm.func internal @spargo.work1
// CHECK: math.tanh
// CHECK-NOT: @spargo.work2
func.func @equal_ops_share_a_kernel(%x: !v) -> !v {
  %first = linalg.exp ins(%x : !v) outs(%x : !v) -> !v
  %second = linalg.tanh ins(%first : !v) outs(%x : !v) -> !v
  %third = linalg.exp ins(%second : !v) outs(%x : !v) -> !v
  return %third : !v
}

// -----

!v = tensor<?xf32>

// On a GPU the last block folds the partial results, so there is no second kernel.
// CHECK-LABEL: @total
// CHECK: spargo.launch "a total"
// CHECK: llvm.func internal @spargo.work0
// CHECK: arith.addf {{.*}} fastmath<reassoc>
// CHECK: llvm.func internal @spargo.fold0
// GPU-LABEL: func.func @total
// GPU: llvm.func @work0{{.*}}nvvm.kernel
// GPU: llvm.nvvm.shfl.sync.bfly
// GPU: llvm.atomicrmw uinc_wrap
// GPU-NOT: @fold0
func.func @total(%x: !v, %start: tensor<f32>) -> tensor<f32> {
  %sum = linalg.reduce { arith.addf } ins(%x : !v) outs(%start : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

!s = tensor<?x?xf32, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>>

// The body stands once for 32-bit indices and once for any, not once for each set of present operands.
// CHECK-LABEL: @product_plus_term
// CHECK: %[[ALL:.*]] = spargo.pattern(%arg0, %arg1, %arg2) {{.*}}cover = array<i64: 3, 4>
// CHECK: spargo.launch "a map over a merged pattern"(%arg0, %arg1, %arg2, %[[ALL]])
// CHECK-COUNT-2: math.tanh
// CHECK-NOT: math.tanh
// GPU-LABEL: @product_plus_term
func.func @product_plus_term(%a: !s, %b: !s, %c: !s) -> !s {
  %result = linalg.map ins(%a, %b, %c : !s, !s, !s) outs(%a : !s) (%x: f32, %y: f32, %z: f32, %old: f32) {
    %product = arith.mulf %x, %y : f32
    %sum = arith.addf %product, %z : f32
    %bounded = math.tanh %sum : f32
    linalg.yield %bounded : f32
  }
  return %result : !s
}

// -----

!s = tensor<?x?xf32, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>>

// CHECK-LABEL: @filter
// CHECK: %[[BOTH:.*]]:2 = spargo.launch "a filter of stored entries"(%arg0)
// CHECK: spargo.filter %[[BOTH]]#0, %[[BOTH]]#1
func.func @filter(%a: !s, %limit: f32) -> !s {
  %result = linalg.map ins(%a : !s) outs(%a : !s) (%x: f32, %old: f32) {
    %kept = sparse_tensor.select %x : f32 {
    ^bb0(%p: f32):
      %stays = arith.cmpf ogt, %p, %limit : f32
      sparse_tensor.yield %stays : i1
    }
    linalg.yield %kept : f32
  }
  return %result : !s
}
