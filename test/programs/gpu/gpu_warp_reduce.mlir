// Reductions over warps, of which the block's last has only 11 lanes.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c25 = arith.constant 25 : index
  %results = gpu.alloc () : memref<3x3xf64>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c25, %sy = %c3, %sz = %c1) {
    %thread = affine.apply affine_map<(x, y) -> (x + 25 * y)>(%x, %y)
    %warp = affine.apply affine_map<(t) -> (t floordiv 32)>(%thread)
    %whole = arith.index_cast %thread : index to i32
    %wide = arith.sitofp %whole : i32 to f64
    %half = arith.sitofp %whole : i32 to f16
    %sum = gpu.subgroup_reduce add %whole uniform : (i32) -> i32
    %least = gpu.subgroup_reduce minimumf %wide uniform : (f64) -> f64
    %most = gpu.subgroup_reduce maxnumf %half uniform : (f16) -> f16
    %wide_sum = arith.sitofp %sum : i32 to f64
    %wide_most = arith.extf %most : f16 to f64
    memref.store %wide_sum, %results[%warp, %c0] : memref<3x3xf64>
    memref.store %least, %results[%warp, %c1] : memref<3x3xf64>
    memref.store %wide_most, %results[%warp, %c2] : memref<3x3xf64>
    gpu.terminator
  }

  %host = memref.alloca() : memref<3x3xf64>
  gpu.memcpy %host, %results : memref<3x3xf64>, memref<3x3xf64>
  gpu.dealloc %results : memref<3x3xf64>
  scf.for %row = %c0 to %c3 step %c1 {
    %all = vector.load %host[%row, %c0] : memref<3x3xf64>, vector<3xf64>
    vector.print %all : vector<3xf64>
  }
  return
}
