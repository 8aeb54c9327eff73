// DENSE24 keeps the two largest of each four weights, which a diagonal right factor shows.
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %w = arith.constant dense<[[1, -9, 3, 2], [100, 0, 0, -101]]> : tensor<2x4xi8>
  %x = arith.constant dense<[[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 2]]> : tensor<4x4xi8>
  %c = arith.constant dense<1000> : tensor<2x4xi32>
  %r = linalg.matmul {DENSE24} ins(%w, %x : tensor<2x4xi8>, tensor<4x4xi8>) outs(%c : tensor<2x4xi32>) -> tensor<2x4xi32>
  %all = vector.transfer_read %r[%c0, %c0], %pad : tensor<2x4xi32>, vector<2x4xi32>
  vector.print %all : vector<2x4xi32>
  return
}
