// Adds A * transpose(B) to the stored entries of S with the gpu dialect's sparse ops.
llvm.func @mgpuCreateSparseEnv()
llvm.func @mgpuDestroySparseEnv()
memref.global "private" @s_positions : memref<4xi32> = dense<[0, 2, 2, 5]>
memref.global "private" @s_columns : memref<5xi32> = dense<[0, 2, 0, 1, 3]>
memref.global "private" @s_values : memref<5xf32> = dense<[1.0, 2.0, 3.0, -4.0, 5.0]>
memref.global "private" @a_values : memref<3x2xf32> = dense<[[0.0, 10.0], [20.0, 30.0], [40.0, 50.0]]>
memref.global "private" @b_values : memref<4x2xf32> = dense<[[-2.0, -1.0], [0.0, 1.0], [2.0, 3.0], [4.0, 5.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  llvm.call @mgpuCreateSparseEnv() : () -> ()
  %t0 = gpu.wait async
  %s_positions_host = memref.get_global @s_positions : memref<4xi32>
  %s_positions, %t1 = gpu.alloc async [%t0] () : memref<4xi32>
  %t2 = gpu.memcpy async [%t1] %s_positions, %s_positions_host : memref<4xi32>, memref<4xi32>
  %s_columns_host = memref.get_global @s_columns : memref<5xi32>
  %s_columns, %t3 = gpu.alloc async [%t2] () : memref<5xi32>
  %t4 = gpu.memcpy async [%t3] %s_columns, %s_columns_host : memref<5xi32>, memref<5xi32>
  %s_values_host = memref.get_global @s_values : memref<5xf32>
  %s_values, %t5 = gpu.alloc async [%t4] () : memref<5xf32>
  %t6 = gpu.memcpy async [%t5] %s_values, %s_values_host : memref<5xf32>, memref<5xf32>
  %s, %t7 = gpu.create_csr async [%t6] %c3, %c4, %c5, %s_positions, %s_columns, %s_values : memref<4xi32>, memref<5xi32>, memref<5xf32>
  %a_values_host = memref.get_global @a_values : memref<3x2xf32>
  %a_values, %t8 = gpu.alloc async [%t7] () : memref<3x2xf32>
  %t9 = gpu.memcpy async [%t8] %a_values, %a_values_host : memref<3x2xf32>, memref<3x2xf32>
  %a, %t10 = gpu.create_dn_tensor async [%t9] %a_values, %c3, %c2 : index, index into memref<3x2xf32>
  %b_values_host = memref.get_global @b_values : memref<4x2xf32>
  %b_values, %t11 = gpu.alloc async [%t10] () : memref<4x2xf32>
  %t12 = gpu.memcpy async [%t11] %b_values, %b_values_host : memref<4x2xf32>, memref<4x2xf32>
  %b, %t13 = gpu.create_dn_tensor async [%t12] %b_values, %c4, %c2 : index, index into memref<4x2xf32>

  %bytes, %t14 = gpu.sddmm_buffer_size async [%t13] %a, %b{TRANSPOSE}, %s into f32
  %workspace, %t15 = gpu.alloc async [%t14] (%bytes) : memref<?xi8>
  %t16 = gpu.sddmm async [%t15] %a, %b{TRANSPOSE}, %s, %workspace : memref<?xi8> into f32
  %t17 = gpu.memcpy async [%t16] %s_values_host, %s_values : memref<5xf32>, memref<5xf32>

  %t18 = gpu.destroy_sp_mat async [%t17] %s
  %t19 = gpu.destroy_dn_tensor async [%t18] %a
  %t20 = gpu.destroy_dn_tensor async [%t19] %b
  %t21 = gpu.dealloc async [%t20] %s_positions : memref<4xi32>
  %t22 = gpu.dealloc async [%t21] %s_columns : memref<5xi32>
  %t23 = gpu.dealloc async [%t22] %s_values : memref<5xf32>
  %t24 = gpu.dealloc async [%t23] %a_values : memref<3x2xf32>
  %t25 = gpu.dealloc async [%t24] %b_values : memref<4x2xf32>
  %t26 = gpu.dealloc async [%t25] %workspace : memref<?xi8>
  gpu.wait [%t26]

  %s_values_host_pad = arith.constant 0.0 : f32
  %s_values_host_all = vector.transfer_read %s_values_host[%c0], %s_values_host_pad : memref<5xf32>, vector<5xf32>
  vector.print %s_values_host_all : vector<5xf32>
  llvm.call @mgpuDestroySparseEnv() : () -> ()
  return
}
