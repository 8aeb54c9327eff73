// The sum and the product of two sparse vectors.
#vec = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
func.func @main() {
  %left = arith.constant dense<[3.0, 0.0, 0.0, 5.0, 0.0, 0.0]> : tensor<6xf32>
  %right = arith.constant dense<[0.0, 0.0, 0.0, 2.0, 0.0, 9.0]> : tensor<6xf32>
  %u = sparse_tensor.convert %left : tensor<6xf32> to tensor<6xf32, #vec>
  %v = sparse_tensor.convert %right : tensor<6xf32> to tensor<6xf32, #vec>
  %for_sum = tensor.empty() : tensor<6xf32, #vec>
  %sum = linalg.add ins(%u, %v : tensor<6xf32, #vec>, tensor<6xf32, #vec>)
                    outs(%for_sum : tensor<6xf32, #vec>) -> tensor<6xf32, #vec>
  sparse_tensor.print %sum : tensor<6xf32, #vec>
  %for_product = tensor.empty() : tensor<6xf32, #vec>
  %product = linalg.mul ins(%u, %v : tensor<6xf32, #vec>, tensor<6xf32, #vec>)
                        outs(%for_product : tensor<6xf32, #vec>) -> tensor<6xf32, #vec>
  sparse_tensor.print %product : tensor<6xf32, #vec>
  return
}
