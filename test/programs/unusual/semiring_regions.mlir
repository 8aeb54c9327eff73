// Regions of sparse_tensor ops that use a total from the device, or a value of the body.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!csr = tensor<3x3xf64, #CSR>
!mat = tensor<3x3xf64>
!vec = tensor<3xf64>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#rows = {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}

func.func private @show(%t: !vec) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : !vec, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func @main() {
  %zero = arith.constant 0.0 : f64
  %nothing = arith.constant dense<0.0> : tensor<f64>
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : !vec
  %m = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : !mat
  %a = sparse_tensor.convert %m : !mat to !csr
  %dot = linalg.dot ins(%x, %x : !vec, !vec) outs(%nothing : tensor<f64>) -> tensor<f64>
  %fourteen = tensor.extract %dot[] : tensor<f64>

  %absent_is_fourteen = linalg.generic #rows ins(%a : !csr) outs(%x : !vec) {
  ^bb0(%e: f64, %sum: f64):
    %term = sparse_tensor.unary %e : f64 to f64
      present = { ^bb0(%stored: f64): sparse_tensor.yield %stored : f64 }
      absent = { sparse_tensor.yield %fourteen : f64 }
    %more = arith.addf %sum, %term : f64
    linalg.yield %more : f64
  } -> !vec
  call @show(%absent_is_fourteen) : (!vec) -> ()

  // p + q - 14 is associative, with 14 as its identity.
  %shifted_sums = linalg.generic #rows ins(%a : !csr) outs(%x : !vec) {
  ^bb0(%e: f64, %sum: f64):
    %more = sparse_tensor.reduce %sum, %e, %fourteen : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.addf %p, %q : f64
      %shifted = arith.subf %both, %fourteen : f64
      sparse_tensor.yield %shifted : f64
    }
    linalg.yield %more : f64
  } -> !vec
  call @show(%shifted_sums) : (!vec) -> ()

  // Each stored entry adds itself and its column.
  %with_columns = linalg.generic #rows ins(%a : !csr) outs(%x : !vec) {
  ^bb0(%e: f64, %sum: f64):
    %j = linalg.index 1 : index
    %whole = arith.index_cast %j : index to i32
    %column = arith.sitofp %whole : i32 to f64
    %more = sparse_tensor.reduce %sum, %e, %zero : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.addf %p, %q : f64
      %all = arith.addf %both, %column : f64
      sparse_tensor.yield %all : f64
    }
    linalg.yield %more : f64
  } -> !vec
  call @show(%with_columns) : (!vec) -> ()
  return
}
