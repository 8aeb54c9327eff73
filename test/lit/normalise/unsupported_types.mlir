// RUN: spargo-opt %s --spargo-normalise --split-input-file --verify-diagnostics

// expected-error @+1 {{unsupported type 'tensor<4xi4>': the element types are i1, i8}}
func.func @narrow(%x: tensor<4xi4>) -> tensor<4xi4> {
  return %x : tensor<4xi4>
}

// -----

#Batched = #sparse_tensor.encoding<{ map = (b, i, j) -> (b : batch, i : dense, j : compressed) }>
// expected-error @+1 {{no level may be a batch}}
func.func @batched(%x: tensor<2x3x4xf32, #Batched>) -> tensor<2x3x4xf32, #Batched> {
  return %x : tensor<2x3x4xf32, #Batched>
}
