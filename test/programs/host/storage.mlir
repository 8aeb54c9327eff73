// Host code that builds, walks, reads and writes the storage of tensors.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#COO = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
!csr = tensor<3x3xf64, #CSR>
!coo = tensor<3x3xf64, #COO>
!vec = tensor<3xf64>

func.func private @show(%t: tensor<3xf64>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %all = vector.transfer_read %t[%c0], %pad : tensor<3xf64>, vector<3xf64>
  vector.print %all : vector<3xf64>
  return
}

func.func private @show_row_sums(%a: !csr) {
  %ones = arith.constant dense<1.0> : !vec
  %zeros = arith.constant dense<0.0> : !vec
  %sums = linalg.matvec ins(%a, %ones : !csr, !vec) outs(%zeros : !vec) -> !vec
  call @show(%sums) : (!vec) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %hundred = arith.constant 100.0 : f64
  %data = arith.constant dense<[[1.0, 0.0, 2.0], [0.0, 0.0, -3.0], [4.0, 5.0, 0.0]]> : tensor<3x3xf64>
  %a = sparse_tensor.convert %data : tensor<3x3xf64> to !csr

  // The transpose, inserted out of order.
  %nothing = tensor.empty() : !coo
  %filled = sparse_tensor.foreach in %a init(%nothing) : !csr, !coo -> !coo do {
  ^bb0(%i: index, %j: index, %value: f64, %so_far: !coo):
    %more = tensor.insert %value into %so_far[%j, %i] : !coo
    sparse_tensor.yield %more : !coo
  }
  %turned = sparse_tensor.load %filled hasInserts : !coo
  sparse_tensor.print %turned : !coo
  %columns = sparse_tensor.coordinates %turned {level = 1 : index} : !coo to memref<?xindex, strided<[?], offset: ?>>
  %second = memref.load %columns[%c1] : memref<?xindex, strided<[?], offset: ?>>
  vector.print %second : index

  // Writes through views reach the products that follow.
  %positions = arith.constant dense<[0, 2, 2, 3]> : tensor<4xindex>
  %coordinates = arith.constant dense<[0, 2, 1]> : tensor<3xindex>
  %entries = arith.constant dense<[1.0, 2.0, 4.0]> : !vec
  %b = sparse_tensor.assemble (%positions, %coordinates), %entries : (tensor<4xindex>, tensor<3xindex>), !vec to !csr
  call @show_row_sums(%b) : (!csr) -> ()
  %values = sparse_tensor.values %b : !csr to memref<?xf64>
  memref.store %hundred, %values[%c0] : memref<?xf64>
  call @show_row_sums(%b) : (!csr) -> ()
  %rows = sparse_tensor.positions %b {level = 1 : index} : !csr to memref<?xindex>
  memref.store %c1, %rows[%c1] : memref<?xindex>
  call @show_row_sums(%b) : (!csr) -> ()

  // A buffer is a copy of its tensor, and a tensor of its buffer.
  %buffer = bufferization.to_buffer %entries : !vec to memref<3xf64>
  memref.store %hundred, %buffer[%c1] : memref<3xf64>
  %snapshot = bufferization.to_tensor %buffer : memref<3xf64> to !vec
  memref.store %hundred, %buffer[%c2] : memref<3xf64>
  call @show(%snapshot) : (!vec) -> ()
  call @show(%entries) : (!vec) -> ()

  %room0 = tensor.empty() : tensor<4xindex>
  %room1 = tensor.empty() : tensor<5xindex>
  %room2 = tensor.empty() : tensor<5xf64>
  %parts:3, %lengths:3 = sparse_tensor.disassemble %a : !csr
      out_lvls(%room0, %room1 : tensor<4xindex>, tensor<5xindex>) out_vals(%room2 : tensor<5xf64>)
      -> (tensor<4xindex>, tensor<5xindex>), tensor<5xf64>, (index, index), index
  %stored = vector.transfer_read %parts#2[%c0], %hundred : tensor<5xf64>, vector<5xf64>
  vector.print %stored : vector<5xf64>
  vector.print %lengths#2 : index
  return
}
