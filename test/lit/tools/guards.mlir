// What would corrupt memory or kill the process is an error at its source line.

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
#COO = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
#Vector = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
!csr = tensor<?x?xf32, #CSR>
!coo = tensor<?x?xf32, #COO>
!v = tensor<?xf32>
!i = tensor<?xindex>
!pairs = tensor<?x2xindex>

// DEFINE: %{run} = spargo run %s --device checked --entry
// DEFINE: %{refuses} = %{fails} 1 %{run}

// RUN: %{run} rows ones:3x2 zeros:4 zeros:6 zeros:7 | grep 'i64 = 6'
// RUN: %{refuses} rows ones:3x2 zeros:3 zeros:6 zeros:6 | grep 'output buffer 1 is 3, but .* is 4'
// RUN: %{refuses} rows ones:3x2 zeros:4 zeros:5 zeros:6 | grep 'output buffer 2 is 5, but .* is 6'
// RUN: %{refuses} rows ones:3x2 zeros:4 zeros:6 zeros:0 | FileCheck %s --check-prefix=ROWS
func.func @rows(%a: !csr, %p: !i, %c: !i, %v: !v) -> index {
  // ROWS: guards.mlir:[[#@LINE+1]]:23: the size of output buffer 3 is 0, but that of the array to go into it is 6
  %parts:3, %used:3 = sparse_tensor.disassemble %a : !csr out_lvls(%p, %c : !i, !i) out_vals(%v : !v)
      -> (!i, !i), !v, (index, index), index
  return %used#2 : index
}

// RUN: %{run} triplets ones:3x2 zeros:2 zeros:6x2 zeros:6 | grep '6x2xi64 = .0, 0, 0, 1, 1, 0'
// RUN: %{refuses} triplets ones:3x2 zeros:2 zeros:5x2 zeros:6 | grep 'output buffer 2 is 10, but .* is 12'
func.func @triplets(%a: !coo, %p: !i, %c: !pairs, %v: !v) -> !pairs {
  %parts:3, %used:3 = sparse_tensor.disassemble %a : !coo out_lvls(%p, %c : !i, !pairs) out_vals(%v : !v)
      -> (!i, !pairs), !v, (index, index), index
  return %parts#1 : !pairs
}

// RUN: %{refuses} expansion ones:7 2 | grep 'dimension 0 of the source is 7, but the product of its parts is 4'
func.func @expansion(%x: tensor<?xf32, #Vector>, %n: index) -> tensor<?x2xf32, #CSR> {
  %r = tensor.expand_shape %x [[0, 1]] output_shape [%n, 2] : tensor<?xf32, #Vector> into tensor<?x2xf32, #CSR>
  return %r : tensor<?x2xf32, #CSR>
}

// RUN: %{refuses} slice ones:3x3 2 | grep 'index 3 is out of range for a dimension of size 3'
func.func @slice(%a: !csr, %first: index) -> tensor<2x2xf32, #CSR> {
  %r = tensor.extract_slice %a[%first, 0] [2, 2] [1, 1] : !csr to tensor<2x2xf32, #CSR>
  return %r : tensor<2x2xf32, #CSR>
}

// RUN: %{run} reshape ones:2x6 12:1 | grep 'sparse 12xf32 with 12 entries'
// RUN: %{refuses} reshape ones:2x6 11:1 | grep 'element count is 12, but that of the shape is 11'
func.func @reshape(%a: !csr, %shape: tensor<1xi32>) -> tensor<?xf32, #Vector> {
  %r = tensor.reshape %a(%shape) : (!csr, tensor<1xi32>) -> tensor<?xf32, #Vector>
  return %r : tensor<?xf32, #Vector>
}

// RUN: %{refuses} padding ones:9 -5 0 | grep 'a padding is negative'
func.func @padding(%x: !v, %n: index, %fill: f32) -> !v {
  %r = tensor.pad %x low[%n] high[0] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : !v to !v
  return %r : !v
}

// RUN: %{run} stated ones:3 2 | grep -F 'result 2: 5xf32 = [0, 0, 1, 1, 1]'
// RUN: %{refuses} stated ones:4 2 | grep 'dimension 0 of the result is 6, but what the operands give is 8'
// RUN: %{refuses} stated ones:3 1 | grep 'dimension 0 of the result is 5, but what the operands give is 4'
// RUN: %{refuses} stated_shape ones:6 3:2 | grep 'dimension 0 of the result is 2, but what the operands give is 3'
func.func @stated(%x: !v, %n: index) -> (tensor<6xf32>, tensor<5xf32>) {
  %zero = arith.constant 0.0 : f32
  %twice = tensor.concat dim(0) %x, %x : (!v, !v) -> tensor<6xf32>
  %padded = tensor.pad %x low[%n] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : !v to tensor<5xf32>
  return %twice, %padded : tensor<6xf32>, tensor<5xf32>
}

func.func @stated_shape(%x: !v, %shape: tensor<2xi32>) -> tensor<2x3xf32> {
  %r = tensor.reshape %x(%shape) : (!v, tensor<2xi32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// RUN: %{run} lanes ones:4 1 | grep '( 1, 0 )'
// RUN: %{refuses} lanes ones:4 2 | grep 'index 9 is out of range for a dimension of size 4'
func.func @lanes(%x: !v, %count: index) {
  %c0 = arith.constant 0 : index
  %places = arith.constant dense<[3, 9]> : vector<2xi32>
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %mask = vector.create_mask %count : vector<2xi1>
  %r = vector.gather %x[%c0] [%places], %mask, %zeros : !v, vector<2xi32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.print %r : vector<2xf32>
  return
}

// RUN: %{refuses} destination ones:9 | grep 'dimension 0 of the source is 9, but that of the destination is 2'
func.func @destination(%x: !v) -> f32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %array = memref.alloca(%c2) : memref<?xf32>
  bufferization.materialize_in_destination %x in writable %array : (!v, memref<?xf32>) -> ()
  %r = memref.load %array[%c0] : memref<?xf32>
  return %r : f32
}

// RUN: %{refuses} generation ones:2 3 1 | grep 'index 2 is out of range for a dimension of size 2'
// RUN: %{refuses} generation ones:2 4294967296 4294967296 | grep 'over 2^62 iterations'
// RUN: %{refuses} generation ones:2 -1 -1 | grep 'an array has a negative size'
func.func @generation(%x: !v, %m: index, %n: index) -> tensor<?x?xf32> {
  %r = tensor.generate %m, %n {
  ^bb0(%i: index, %j: index):
    %item = tensor.extract %x[%i] : !v
    tensor.yield %item : f32
  } : tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// RUN: %{run} vectors ones:3 2 1 7 | FileCheck %s --check-prefix=VECTORS
// VECTORS: ( 1, 7 )
// VECTORS: ( 1, 1 )
// RUN: %{refuses} vectors ones:3 -1 0 7 | grep 'index -1 is out of range'
// RUN: %{refuses} vectors ones:3 0 2 7 | grep 'index 3 is out of range'
func.func @vectors(%x: !v, %i: index, %j: index, %pad: f32) {
  %padded = vector.transfer_read %x[%i], %pad : !v, vector<2xf32>
  vector.print %padded : vector<2xf32>
  %trusted = vector.transfer_read %x[%j], %pad {in_bounds = [true]} : !v, vector<2xf32>
  vector.print %trusted : vector<2xf32>
  return
}

// RUN: %{refuses} quotient 1 0 | FileCheck %s --check-prefix=QUOTIENT
// RUN: %{run} quotient -2147483648 -1 | grep 'i32 = -2147483648'
// RUN: %{run} quotient 7 -2 | grep 'i32 = -3'
func.func @quotient(%a: i32, %b: i32) -> i32 {
  // QUOTIENT: guards.mlir:[[#@LINE+1]]:8: an integer is divided by zero
  %r = arith.divsi %a, %b : i32
  return %r : i32
}

// RUN: %{refuses} other_quotients 0 1 | grep 'an integer is divided by zero'
// RUN: %{refuses} other_quotients 1 0 | grep 'an integer is divided by zero'
// RUN: %{run} other_quotients 2 3 | grep '( 2, 2 )'
func.func @other_quotients(%a: index, %b: i32) -> index {
  %six = arith.constant 6 : index
  %sixes = arith.constant dense<6> : vector<2xi32>
  %divisors = vector.broadcast %b : i32 to vector<2xi32>
  %lanes = arith.divsi %sixes, %divisors : vector<2xi32>
  vector.print %lanes : vector<2xi32>
  %r = index.divs %six, %a
  return %r : index
}

// RUN: %{refuses} vast 4 | grep 'more than 2^52 elements'
func.func @vast(%i: index) -> f32 {
  %array = memref.alloc() : memref<4611686018427387904xf32>
  %r = memref.load %array[%i] : memref<4611686018427387904xf32>
  return %r : f32
}

// The first and the last iteration are in range.
// RUN: %{refuses} difference ones:4 zeros:4x4 | grep 'index -3 is out of range for a dimension of size 4'
func.func @difference(%x: !v, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i - j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%x : !v) outs(%out : tensor<?x?xf32>) {
  ^bb0(%item: f32, %old: f32):
    linalg.yield %item : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// RUN: %{refuses} remainder ones:4 zeros:5 | grep 'index 4 is out of range for a dimension of size 4'
// RUN: %{run} remainder ones:7 zeros:5 | grep '5xf32 = .1, 1, 1, 1, 1'
func.func @remainder(%x: !v, %out: !v) -> !v {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> ((2 * i) mod 8)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : !v) outs(%out : !v) {
  ^bb0(%item: f32, %old: f32):
    linalg.yield %item : f32
  } -> !v
  return %r : !v
}

// RUN: %{fails} 1 spargo eval 's = abs(a(i) - b(j))' a=zeros:4294967296:coo/64 b=zeros:4294967296:coo/64 \
// RUN:   --device checked | grep 'loops have over 2^62 iterations'

// RUN: %{refuses} over_total zeros:4 0 | grep 'an integer is divided by zero'
func.func @over_total(%x: tensor<?xi32>, %start: tensor<i32>) -> tensor<?xi32> {
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
  %total = tensor.extract %sum[] : tensor<i32>
  %hundred = arith.constant 100 : i32
  %share = arith.divsi %hundred, %total : i32
  %r = linalg.fill ins(%share : i32) outs(%x : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// A kernel cannot stop the run, and divides by 1.
// RUN: %{run} quotients 6:2 0 | grep '2xi32 = .6, 6'
func.func @quotients(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// RUN: %{refuses} recursion ones:3 | grep 'calls are nested deeper than the stack can hold'
func.func @recursion(%x: !v) -> !v {
  %inner = call @recursion(%x) : (!v) -> !v
  %r = arith.addf %inner, %x : !v
  return %r : !v
}
