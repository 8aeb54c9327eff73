// A kernel over each kind of memory: the device's own, shared with the host, and registered.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %half = arith.constant 0.5 : f32
  %registered = memref.alloc() : memref<5xf32>
  %unranked = memref.cast %registered : memref<5xf32> to memref<*xf32>
  gpu.host_register %unranked : memref<*xf32>
  %shared = gpu.alloc host_shared () : memref<5xf32>
  scf.for %i = %c0 to %c5 step %c1 {
    %whole = arith.index_cast %i : index to i32
    %real = arith.sitofp %whole : i32 to f32
    memref.store %real, %shared[%i] : memref<5xf32>
  }

  %t0 = gpu.wait async
  %own, %t1 = gpu.alloc async [%t0] () : memref<5xf32>
  %t2 = gpu.memset async [%t1] %own, %half : memref<5xf32>, f32
  gpu.wait [%t2]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1) {
    %a = memref.load %own[%i] : memref<5xf32>
    %b = memref.load %shared[%i] : memref<5xf32>
    %sum = arith.addf %a, %b : f32
    %product = arith.mulf %a, %b : f32
    memref.store %sum, %registered[%i] : memref<5xf32>
    memref.store %product, %shared[%i] : memref<5xf32>
    gpu.terminator
  }

  %sums = vector.load %registered[%c0] : memref<5xf32>, vector<5xf32>
  %products = vector.load %shared[%c0] : memref<5xf32>, vector<5xf32>
  vector.print %sums : vector<5xf32>
  vector.print %products : vector<5xf32>

  %t3 = gpu.wait async
  %t4 = gpu.dealloc async [%t3] %own : memref<5xf32>
  %t5 = gpu.dealloc async [%t4] %shared : memref<5xf32>
  gpu.wait [%t5]
  gpu.host_unregister %unranked : memref<*xf32>
  memref.dealloc %registered : memref<5xf32>
  return
}
