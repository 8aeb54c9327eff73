// A hand-written kernel becomes PTX for a GPU, and threads on the host for the other devices.

// RUN: spargo compile %{programs}/gpu/gpu_launch.mlir --emit=ptx | FileCheck %s --check-prefix=PTX
// PTX: .target sm_80
// PTX: .entry main_kernel
// PTX-DAG: bar.sync
// PTX-DAG: shfl.sync

// RUN: spargo run %s --device checked --entry lanes 2 | FileCheck %s
// CHECK: thread 0 has 1.5 and 7
// CHECK-NEXT: thread 1 has 0.5 and 7
// RUN: %{fails} 1 spargo run %s --device checked --entry lanes 2000 | FileCheck %s --check-prefix=LARGE
// LARGE: a block of 2000x1x1 has more than 1024 threads
// RUN: %{fails} 1 spargo run %s --device checked --entry lanes 3 | FileCheck %s --check-prefix=ODD
func.func @lanes(%threads: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = arith.constant 4 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {
    %one = arith.constant 1 : i32
    %seven = arith.constant 7 : i32
    %half = arith.constant 0.5 : f64
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %cell = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<1xi32, #gpu.address_space<workgroup>>
    memref.store %seven, %cell[%c0] : memref<1xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %shared = memref.load %cell[%c0] : memref<1xi32, #gpu.address_space<workgroup>>
    %lane = arith.index_cast %tx : index to i32
    %width = arith.index_cast %sx : index to i32
    %whole = arith.sitofp %lane : i32 to f64
    %own = arith.addf %whole, %half : f64
    %other, %valid = gpu.shuffle xor %own, %one, %width : f64
    // ODD: kernels.mlir:[[#@LINE+1]]:5: a lane has no partner
    cf.assert %valid, "a lane has no partner"
    gpu.printf "thread %d has %g and %d\n", %lane, %other, %shared : i32, f64, i32
    gpu.terminator
  }
  return
}

// RUN: %{fails} 1 spargo run %s --device cpu --entry clock | FileCheck %s --check-prefix=CLOCK
func.func @clock() {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // CLOCK: kernels.mlir:[[#@LINE+1]]:{{.*}} 'nvvm.read.ptx.sreg.clock' needs a GPU
    %now = nvvm.read.ptx.sreg.clock : i32
    gpu.printf "%d\n", %now : i32
    gpu.terminator
  }
  return
}
