// Computes C + A * B for 2:4 weights, with the three buffers that gpu.spmm_buffer_size asks for.
llvm.func @mgpuCreateSparseLtEnv()
llvm.func @mgpuDestroySparseLtEnv()
memref.global "private" @a_values : memref<2x8xf16> = dense<[[1.0, 0.0, 2.0, 0.0, 0.0, 0.0, -1.0, 3.0], [0.0, 4.0, 0.0, -2.0, 1.0, 1.0, 0.0, 0.0]]>
memref.global "private" @b_values : memref<8x3xf16> = dense<[[-1.0, 0.0, 1.0], [2.0, 3.0, -1.0], [0.0, 1.0, 2.0], [3.0, -1.0, 0.0], [1.0, 2.0, 3.0], [-1.0, 0.0, 1.0], [2.0, 3.0, -1.0], [0.0, 1.0, 2.0]]>
memref.global "private" @c_values : memref<2x3xf16> = dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  llvm.call @mgpuCreateSparseLtEnv() : () -> ()
  %t0 = gpu.wait async
  %a_values_host = memref.get_global @a_values : memref<2x8xf16>
  %a_values, %t1 = gpu.alloc async [%t0] () : memref<2x8xf16>
  %t2 = gpu.memcpy async [%t1] %a_values, %a_values_host : memref<2x8xf16>, memref<2x8xf16>
  %a, %t3 = gpu.create_2to4_spmat async [%t2] {PRUNE_AND_CHECK} %c2, %c8, %a_values : memref<2x8xf16>
  %b_values_host = memref.get_global @b_values : memref<8x3xf16>
  %b_values, %t4 = gpu.alloc async [%t3] () : memref<8x3xf16>
  %t5 = gpu.memcpy async [%t4] %b_values, %b_values_host : memref<8x3xf16>, memref<8x3xf16>
  %b, %t6 = gpu.create_dn_tensor async [%t5] %b_values, %c8, %c3 : index, index into memref<8x3xf16>
  %c_values_host = memref.get_global @c_values : memref<2x3xf16>
  %c_values, %t7 = gpu.alloc async [%t6] () : memref<2x3xf16>
  %t8 = gpu.memcpy async [%t7] %c_values, %c_values_host : memref<2x3xf16>, memref<2x3xf16>
  %c, %t9 = gpu.create_dn_tensor async [%t8] %c_values, %c2, %c3 : index, index into memref<2x3xf16>

  %bytes:3, %t10 = gpu.spmm_buffer_size async [%t9] %a, %b, %c : index, index, index into f16
  %workspace, %t11 = gpu.alloc async [%t10] (%bytes#0) : memref<?xi8>
  %compressed, %t12 = gpu.alloc async [%t11] (%bytes#1) : memref<?xi8>
  %scratch, %t13 = gpu.alloc async [%t12] (%bytes#2) : memref<?xi8>
  %t14 = gpu.spmm async [%t13] %a, %b, %c, %workspace, %compressed, %scratch : memref<?xi8>, memref<?xi8>, memref<?xi8> into f16
  %t15 = gpu.memcpy async [%t14] %c_values_host, %c_values : memref<2x3xf16>, memref<2x3xf16>

  %t16 = gpu.destroy_sp_mat async [%t15] %a
  %t17 = gpu.destroy_dn_tensor async [%t16] %b
  %t18 = gpu.destroy_dn_tensor async [%t17] %c
  %t19 = gpu.dealloc async [%t18] %a_values : memref<2x8xf16>
  %t20 = gpu.dealloc async [%t19] %b_values : memref<8x3xf16>
  %t21 = gpu.dealloc async [%t20] %c_values : memref<2x3xf16>
  %t22 = gpu.dealloc async [%t21] %workspace : memref<?xi8>
  %t23 = gpu.dealloc async [%t22] %compressed : memref<?xi8>
  %t24 = gpu.dealloc async [%t23] %scratch : memref<?xi8>
  gpu.wait [%t24]

  %c_values_host_pad = arith.constant 0.0 : f16
  %c_values_host_all = vector.transfer_read %c_values_host[%c0, %c0], %c_values_host_pad : memref<2x3xf16>, vector<2x3xf16>
  vector.print %c_values_host_all : vector<2x3xf16>
  llvm.call @mgpuDestroySparseLtEnv() : () -> ()
  return
}
