// Computes C + A * B with the gpu dialect's sparse ops.
llvm.func @mgpuCreateSparseEnv()
llvm.func @mgpuDestroySparseEnv()
memref.global "private" @a_positions : memref<4xi32> = dense<[0, 2, 2, 5]>
memref.global "private" @a_columns : memref<5xi32> = dense<[0, 2, 0, 1, 3]>
memref.global "private" @a_values : memref<5xf32> = dense<[1.0, 2.0, 3.0, -4.0, 5.0]>
memref.global "private" @b_values : memref<4x2xf32> = dense<[[-2.0, -1.0], [0.0, 1.0], [2.0, 3.0], [4.0, 5.0]]>
memref.global "private" @c_values : memref<3x2xf32> = dense<[[0.0, 10.0], [20.0, 30.0], [40.0, 50.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  llvm.call @mgpuCreateSparseEnv() : () -> ()
  %t0 = gpu.wait async
  %a_positions_host = memref.get_global @a_positions : memref<4xi32>
  %a_positions, %t1 = gpu.alloc async [%t0] () : memref<4xi32>
  %t2 = gpu.memcpy async [%t1] %a_positions, %a_positions_host : memref<4xi32>, memref<4xi32>
  %a_columns_host = memref.get_global @a_columns : memref<5xi32>
  %a_columns, %t3 = gpu.alloc async [%t2] () : memref<5xi32>
  %t4 = gpu.memcpy async [%t3] %a_columns, %a_columns_host : memref<5xi32>, memref<5xi32>
  %a_values_host = memref.get_global @a_values : memref<5xf32>
  %a_values, %t5 = gpu.alloc async [%t4] () : memref<5xf32>
  %t6 = gpu.memcpy async [%t5] %a_values, %a_values_host : memref<5xf32>, memref<5xf32>
  %a, %t7 = gpu.create_csr async [%t6] %c3, %c4, %c5, %a_positions, %a_columns, %a_values : memref<4xi32>, memref<5xi32>, memref<5xf32>
  %b_values_host = memref.get_global @b_values : memref<4x2xf32>
  %b_values, %t8 = gpu.alloc async [%t7] () : memref<4x2xf32>
  %t9 = gpu.memcpy async [%t8] %b_values, %b_values_host : memref<4x2xf32>, memref<4x2xf32>
  %b, %t10 = gpu.create_dn_tensor async [%t9] %b_values, %c4, %c2 : index, index into memref<4x2xf32>
  %c_values_host = memref.get_global @c_values : memref<3x2xf32>
  %c_values, %t11 = gpu.alloc async [%t10] () : memref<3x2xf32>
  %t12 = gpu.memcpy async [%t11] %c_values, %c_values_host : memref<3x2xf32>, memref<3x2xf32>
  %c, %t13 = gpu.create_dn_tensor async [%t12] %c_values, %c3, %c2 : index, index into memref<3x2xf32>

  %bytes, %t14 = gpu.spmm_buffer_size async [%t13] %a, %b, %c : index into f32
  %workspace, %t15 = gpu.alloc async [%t14] (%bytes) : memref<?xi8>
  %t16 = gpu.spmm async [%t15] %a, %b, %c, %workspace : memref<?xi8> into f32
  %t17 = gpu.memcpy async [%t16] %c_values_host, %c_values : memref<3x2xf32>, memref<3x2xf32>

  %t18 = gpu.destroy_sp_mat async [%t17] %a
  %t19 = gpu.destroy_dn_tensor async [%t18] %b
  %t20 = gpu.destroy_dn_tensor async [%t19] %c
  %t21 = gpu.dealloc async [%t20] %a_positions : memref<4xi32>
  %t22 = gpu.dealloc async [%t21] %a_columns : memref<5xi32>
  %t23 = gpu.dealloc async [%t22] %a_values : memref<5xf32>
  %t24 = gpu.dealloc async [%t23] %b_values : memref<4x2xf32>
  %t25 = gpu.dealloc async [%t24] %c_values : memref<3x2xf32>
  %t26 = gpu.dealloc async [%t25] %workspace : memref<?xi8>
  gpu.wait [%t26]

  %c_values_host_pad = arith.constant 0.0 : f32
  %c_values_host_all = vector.transfer_read %c_values_host[%c0, %c0], %c_values_host_pad : memref<3x2xf32>, vector<3x2xf32>
  vector.print %c_values_host_all : vector<3x2xf32>
  llvm.call @mgpuDestroySparseEnv() : () -> ()
  return
}
