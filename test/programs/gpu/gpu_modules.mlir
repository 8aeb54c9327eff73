// Two modules of kernels, whose globals and functions have the same names.
module attributes {gpu.container_module} {
  gpu.module @first {
    memref.global "private" constant @tens : memref<i32> = dense<10>
    func.func @units() -> i32 {
      %units = arith.constant 1 : i32
      return %units : i32
    }
    gpu.func @write(%to: memref<2xi32>, %at: index) kernel {
      %table = memref.get_global @tens : memref<i32>
      %tens = memref.load %table[] : memref<i32>
      %units = func.call @units() : () -> i32
      %both = arith.addi %tens, %units : i32
      memref.store %both, %to[%at] : memref<2xi32>
      gpu.return
    }
  }
  gpu.module @second {
    func.func @uncalled() -> index {
      %thread = gpu.thread_id x
      return %thread : index
    }
    memref.global "private" constant @tens : memref<i32> = dense<20>
    func.func @units() -> i32 {
      %units = arith.constant 2 : i32
      return %units : i32
    }
    gpu.func @write(%to: memref<2xi32>, %at: index) kernel {
      %table = memref.get_global @tens : memref<i32>
      %tens = memref.load %table[] : memref<i32>
      %units = func.call @units() : () -> i32
      %both = arith.addi %tens, %units : i32
      memref.store %both, %to[%at] : memref<2xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %numbers = gpu.alloc () : memref<2xi32>
    gpu.launch_func @first::@write blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%numbers : memref<2xi32>, %c0 : index)
    gpu.launch_func @second::@write blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%numbers : memref<2xi32>, %c1 : index)
    %host = memref.alloca() : memref<2xi32>
    gpu.memcpy %host, %numbers : memref<2xi32>, memref<2xi32>
    gpu.dealloc %numbers : memref<2xi32>
    %all = vector.load %host[%c0] : memref<2xi32>, vector<2xi32>
    vector.print %all : vector<2xi32>
    return
  }
}
