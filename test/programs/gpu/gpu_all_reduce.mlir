// Sums over a block whose warps are no power of two in number, one after another in a loop.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c170 = arith.constant 170 : index
  %sums = gpu.alloc () : memref<3xi32>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%thread, %ty, %tz) in (%sx = %c170, %sy = %c1, %sz = %c1) {
    scf.for %round = %c0 to %c3 step %c1 {
      %shifted = arith.addi %thread, %round : index
      %own = arith.index_cast %shifted : index to i32
      %sum = gpu.all_reduce add %own uniform {} : (i32) -> i32
      memref.store %sum, %sums[%round] : memref<3xi32>
    }
    gpu.terminator
  }

  %host = memref.alloca() : memref<3xi32>
  gpu.memcpy %host, %sums : memref<3xi32>, memref<3xi32>
  gpu.dealloc %sums : memref<3xi32>
  %all = vector.load %host[%c0] : memref<3xi32>, vector<3xi32>
  vector.print %all : vector<3xi32>
  return
}
