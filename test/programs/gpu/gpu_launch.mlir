// A kernel in which 3 blocks of 70 threads work together: each block reverses its part of a tensor
// through shared memory, and sums it. The copies around it are written without tokens.
!part = memref<70xf32, #gpu.address_space<workgroup>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c69 = arith.constant 69 : index
  %c70 = arith.constant 70 : index
  %counted = tensor.generate {
  ^bb0(%i: index):
    %whole = arith.index_cast %i : index to i32
    %real = arith.sitofp %whole : i32 to f32
    tensor.yield %real : f32
  } : tensor<210xf32>
  %numbers_host = bufferization.to_buffer %counted : tensor<210xf32> to memref<210xf32>
  %numbers = gpu.alloc () : memref<210xf32>
  %sums = gpu.alloc () : memref<3xf32>
  gpu.memcpy %numbers, %numbers_host : memref<210xf32>, memref<210xf32>

  gpu.launch blocks(%block, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%thread, %ty, %tz) in (%sx = %c70, %sy = %c1, %sz = %c1) workgroup(%part : !part) {
    %i = gpu.global_id x
    %own = memref.load %numbers[%i] : memref<210xf32>
    memref.store %own, %part[%thread] : !part
    gpu.barrier
    %opposite = arith.subi %c69, %thread : index
    %other = memref.load %part[%opposite] : !part
    memref.store %other, %numbers[%i] : memref<210xf32>
    %sum = gpu.all_reduce add %own uniform {} : (f32) -> f32
    memref.store %sum, %sums[%block] : memref<3xf32>
    gpu.terminator
  }

  %sums_host = memref.alloca() : memref<3xf32>
  gpu.memcpy %sums_host, %sums : memref<3xf32>, memref<3xf32>
  gpu.memcpy %numbers_host, %numbers : memref<210xf32>, memref<210xf32>
  gpu.dealloc %numbers : memref<210xf32>
  gpu.dealloc %sums : memref<3xf32>
  %border = vector.load %numbers_host[%c69] : memref<210xf32>, vector<3xf32>
  %all = vector.load %sums_host[%c0] : memref<3xf32>, vector<3xf32>
  vector.print %border : vector<3xf32>
  vector.print %all : vector<3xf32>
  return
}
