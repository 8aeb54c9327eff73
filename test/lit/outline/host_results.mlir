// Ops that MLIR's own passes would get wrong, or crash on.

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#Vector = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
#CSF = #sparse_tensor.encoding<{ map = (i, j, k) -> (i : compressed, j : compressed, k : compressed) }>
#i = affine_map<(i) -> (i)>
!v = tensor<3xf32>
!sv = tensor<3xf32, #Vector>

// DEFINE: %{run} = spargo run %s --device checked --entry

// RUN: %{run} mode_maximum | grep -F '[9, 5]'
func.func @mode_maximum() -> tensor<2xf32, #Vector> {
  %dense = arith.constant dense<[[[9.0, 1.0], [1.0, 0.0]], [[2.0, 0.0], [0.0, 5.0]]]> : tensor<2x2x2xf32>
  %t = sparse_tensor.convert %dense : tensor<2x2x2xf32> to tensor<2x2x2xf32, #CSF>
  %lowest = arith.constant 0xFF800000 : f32
  %none = tensor.empty() : tensor<2xf32, #Vector>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (j)>],
                       iterator_types = ["reduction", "parallel", "reduction"]}
      ins(%t : tensor<2x2x2xf32, #CSF>) outs(%none : tensor<2xf32, #Vector>) {
  ^bb0(%item: f32, %so_far: f32):
    %most = sparse_tensor.reduce %so_far, %item, %lowest : f32 {
    ^bb0(%x: f32, %y: f32):
      %larger = arith.maximumf %x, %y : f32
      sparse_tensor.yield %larger : f32
    }
    linalg.yield %most : f32
  } -> tensor<2xf32, #Vector>
  return %r : tensor<2xf32, #Vector>
}

// RUN: %{run} diagonal ones ones | grep -F '9 entries = [2, 1, 1, 1, 2,'
func.func @diagonal(%d: !v, %a: tensor<3x3xf32, #CSR>) -> tensor<3x3xf32, #CSR> {
  %r = linalg.generic {indexing_maps = [#i, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%d : !v) outs(%a : tensor<3x3xf32, #CSR>) {
  ^bb0(%shift: f32, %old: f32):
    %sum = arith.addf %shift, %old : f32
    linalg.yield %sum : f32
  } -> tensor<3x3xf32, #CSR>
  return %r : tensor<3x3xf32, #CSR>
}

// RUN: %{run} shifted 2 | grep -F '3 entries = [2, 2, 2]'
func.func @shifted(%x: tensor<4xf32, #Vector>) -> !sv {
  %none = tensor.empty() : !sv
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, #i], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32, #Vector>) outs(%none : !sv) {
  ^bb0(%item: f32, %old: f32):
    linalg.yield %item : f32
  } -> !sv
  return %r : !sv
}

// RUN: %{run} complement zeros ones | grep -F '3 entries = [1, 1, 1]'
func.func @complement(%mask: !sv, %x: !v) -> !sv {
  %one = arith.constant 1.0 : f32
  %none = tensor.empty() : !sv
  %r = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%mask, %x : !sv, !v) outs(%none : !sv) {
  ^bb0(%masked: f32, %item: f32, %old: f32):
    %outside = sparse_tensor.unary %masked : f32 to f32 present = {} absent = { sparse_tensor.yield %one : f32 }
    %product = arith.mulf %outside, %item : f32
    linalg.yield %product : f32
  } -> !sv
  return %r : !sv
}

// RUN: %{run} buffers ones 7 | FileCheck %s --check-prefix=BUFFERS
// BUFFERS: result 1: f32 = 1
// BUFFERS: result 2: f32 = 7
func.func @buffers(%x: !v, %new: f32) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %written = bufferization.to_buffer %x : !v to memref<3xf32>
  %other = bufferization.to_buffer %x : !v to memref<3xf32>
  memref.store %new, %written[%c0] : memref<3xf32>
  %first = memref.load %other[%c0] : memref<3xf32>
  %then = bufferization.to_tensor %written : memref<3xf32> to !v
  memref.store %first, %written[%c0] : memref<3xf32>
  %again = bufferization.to_buffer %then : !v to memref<3xf32>
  %second = memref.load %again[%c0] : memref<3xf32>
  return %first, %second : f32, f32
}

// RUN: %{run} written_then_gathered ones 7 | grep -F '[7, 1, 1]'
func.func @written_then_gathered(%x: !sv, %new: f32) -> !v {
  %c0 = arith.constant 0 : index
  %values = sparse_tensor.values %x : !sv to memref<?xf32>
  memref.store %new, %values[%c0] : memref<?xf32>
  %empty = tensor.empty() : !v
  %r = linalg.map outs(%empty : !v) (%old: f32) {
    %i = linalg.index 0 : index
    %item = tensor.extract %x[%i] : !sv
    linalg.yield %item : f32
  }
  return %r : !v
}

// RUN: %{run} tiled ones 2 ones 0 | grep -F '[7, 7, 7, 7, 7, 7, 7, 7]'
// RUN: %{fails} 1 %{run} tiled ones 2 ones 1 | grep 'index 4 is out of range'
func.func @tiled(%a: tensor<2x3xf32, #CSR>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>, %first: index)
    -> tensor<2x4xf32> {
  %r = scf.forall (%j) = (%first) to (4) step (2) shared_outs(%all = %c) -> tensor<2x4xf32> {
    %factor = tensor.extract_slice %b[0, %j] [3, 2] [1, 1] : tensor<3x4xf32> to tensor<3x2xf32>
    %old = tensor.extract_slice %all[0, %j] [2, 2] [1, 1] : tensor<2x4xf32> to tensor<2x2xf32>
    %tile = linalg.matmul ins(%a, %factor : tensor<2x3xf32, #CSR>, tensor<3x2xf32>)
        outs(%old : tensor<2x2xf32>) -> tensor<2x2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %all[0, %j] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<2x4xf32>
    }
  }
  return %r : tensor<2x4xf32>
}

// RUN: %{run} masked ones 2 | grep -F '[5, 5, 1]'
func.func @masked(%x: !v, %count: index) -> !v {
  %c0 = arith.constant 0 : index
  %fives = arith.constant dense<5.0> : vector<3xf32>
  %mask = vector.create_mask %count : vector<3xi1>
  %r = vector.mask %mask { vector.transfer_write %fives, %x[%c0] : vector<3xf32>, !v } : vector<3xi1> -> !v
  return %r : !v
}

// RUN: %{run} packed 2 7 | FileCheck %s --check-prefix=PACKED
// PACKED: result 1: 2x2xf32 = [2, 2, 2, 7]
// PACKED: result 2: 3xi32 = [1073741824, 1073741824, 1073741824]
func.func @packed(%x: !v, %padding: f32) -> (tensor<2x2xf32>, tensor<3xi32>) {
  %empty = tensor.empty() : tensor<2x2xf32>
  %tiles = linalg.pack %x padding_value(%padding : f32) inner_dims_pos = [0] inner_tiles = [2]
      into %empty : !v -> tensor<2x2xf32>
  %back = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<2x2xf32> -> !v
  %bits = tensor.bitcast %back : !v to tensor<3xi32>
  return %tiles, %bits : tensor<2x2xf32>, tensor<3xi32>
}

// RUN: %{run} by_columns | tr '\n' ' ' | grep '^0 1 1 4 0 2 1 5 0 3 1 6 $'
func.func @by_columns() {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  sparse_tensor.foreach in %a {order = affine_map<(i, j) -> (j, i)>} : tensor<2x3xi32> do {
  ^bb0(%i: index, %j: index, %item: i32):
    vector.print %i : index
    vector.print %item : i32
  }
  return
}

// RUN: %{run} literal | tr '\n' ' ' | grep '^5 1 $'
func.func @literal() {
  %a = arith.constant sparse<[[0, 6], [1, 0]], [1, 5]> : tensor<1000000x1000000xi32>
  sparse_tensor.foreach in %a {order = affine_map<(i, j) -> (j, i)>} : tensor<1000000x1000000xi32> do {
  ^bb0(%i: index, %j: index, %item: i32):
    vector.print %item : i32
  }
  return
}

// A dense copy would take 4 TB.
// RUN: spargo explain %s --entry kept_dimension | grep 'device *a reduction over stored entries'
// RUN: %{run} kept_dimension zeros ones | grep -F '1000000x1xf32 = [1, 1,'
func.func @kept_dimension(%a: tensor<1000000x1000000xf32, #CSR>, %y: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<1000000x1000000xf32, #CSR>) outs(%y : tensor<?x1xf32>) {
  ^bb0(%item: f32, %so_far: f32):
    %sum = arith.addf %so_far, %item : f32
    linalg.yield %sum : f32
  } -> tensor<?x1xf32>
  return %r : tensor<?x1xf32>
}

// The tensor has 2^66 places.
// RUN: %{run} collapsed 4194304 4000000 1 | grep '^4000000$'
// RUN: %{fails} 1 %{run} collapsed 4294967296 1 1 | grep '2^63 or more places'
#Rows = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed, j : compressed) }>
func.func @collapsed(%n: index, %at: index, %value: f32) {
  %none = tensor.empty(%n, %n, %n) : tensor<?x?x?xf32, #CSF>
  %t = tensor.insert %value into %none[%at, %at, %at] : tensor<?x?x?xf32, #CSF>
  %a = tensor.collapse_shape %t [[0], [1, 2]] : tensor<?x?x?xf32, #CSF> into tensor<?x?xf32, #Rows>
  sparse_tensor.foreach in %a : tensor<?x?xf32, #Rows> do {
  ^bb0(%i: index, %j: index, %item: f32):
    vector.print %i : index
  }
  return
}

// RUN: export TENSOR0=%t.tns && %{run} read_twice 1 2 | FileCheck %s --check-prefix=TWICE
// TWICE: result 1: {{.*}} = [1, 1, 1]
// TWICE: result 2: {{.*}} = [2, 2, 2]
func.func private @getTensorFilename(index) -> !llvm.ptr
func.func @read_twice(%x: !sv, %y: !sv) -> (!sv, !sv) {
  %c0 = arith.constant 0 : index
  %path = call @getTensorFilename(%c0) : (index) -> !llvm.ptr
  sparse_tensor.out %x, %path : !sv, !llvm.ptr
  %first = sparse_tensor.new %path : !llvm.ptr to !sv
  sparse_tensor.out %y, %path : !sv, !llvm.ptr
  %second = sparse_tensor.new %path : !llvm.ptr to !sv
  return %first, %second : !sv, !sv
}
