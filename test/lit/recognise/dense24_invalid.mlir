// RUN: spargo-opt %s %{normalise} --spargo-recognise --verify-diagnostics

func.func @no_product(%x: tensor<4x4xf16>) -> tensor<4x4xf16> {
  // expected-error @+1 {{DENSE24 needs a product of two dense matrices}}
  %r = linalg.add {DENSE24} ins(%x, %x : tensor<4x4xf16>, tensor<4x4xf16>) outs(%x : tensor<4x4xf16>) -> tensor<4x4xf16>
  return %r : tensor<4x4xf16>
}
