// Ops of the tensor and bufferization dialects, none of which may change its operands.
!mat = tensor<3x3xf64>

func.func private @show(%t: tensor<3x3xf64>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0, %c0], %pad : tensor<3x3xf64>, vector<3x3xf64>
  vector.print %all : vector<3x3xf64>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9.0 : f64
  %counted = tensor.generate {
  ^bb0(%i: index, %j: index):
    %twice = arith.addi %i, %i : index
    %sum = arith.addi %twice, %j : index
    %whole = arith.index_cast %sum : index to i32
    %real = arith.sitofp %whole : i32 to f64
    tensor.yield %real : f64
  } : !mat
  %d = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]> : tensor<3x3xf64>
  %sum = arith.addf %counted, %d : !mat

  %corner = tensor.extract_slice %sum[0, 0] [2, 2] [2, 2] : !mat to tensor<2x2xf64>
  %placed = tensor.insert_slice %corner into %sum[1, 0] [2, 2] [1, 1] : tensor<2x2xf64> into !mat
  call @show(%placed) : (!mat) -> ()
  %padded = tensor.pad %corner low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : f64
  } : tensor<2x2xf64> to !mat
  call @show(%padded) : (!mat) -> ()

  %flat = tensor.collapse_shape %corner [[0, 1]] : tensor<2x2xf64> into tensor<4xf64>
  %one = tensor.from_elements %nine : tensor<1xf64>
  %joined = tensor.concat dim(0) %flat, %one, %flat : (tensor<4xf64>, tensor<1xf64>, tensor<4xf64>) -> tensor<9xf64>
  %square = tensor.expand_shape %joined [[0, 1]] output_shape [3, 3] : tensor<9xf64> into !mat
  call @show(%square) : (!mat) -> ()

  %pair = arith.constant dense<[-1.0, -2.0]> : vector<2xf64>
  %written = vector.transfer_write %pair, %sum[%c1, %c1] : vector<2xf64>, !mat
  call @show(%written) : (!mat) -> ()
  call @show(%sum) : (!mat) -> ()
  return
}
