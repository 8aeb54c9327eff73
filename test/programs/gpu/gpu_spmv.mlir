// Computes y + transpose(A) * x with the gpu dialect's sparse ops.
llvm.func @mgpuCreateSparseEnv()
llvm.func @mgpuDestroySparseEnv()
memref.global "private" @a_positions : memref<4xi32> = dense<[0, 2, 2, 5]>
memref.global "private" @a_columns : memref<5xi32> = dense<[0, 2, 0, 1, 3]>
memref.global "private" @a_values : memref<5xf64> = dense<[1.0, 2.0, 3.0, -4.0, 5.0]>
memref.global "private" @x_values : memref<3xf64> = dense<[1.0, 2.0, 3.0]>
memref.global "private" @y_values : memref<4xf64> = dense<[10.0, 20.0, 30.0, 40.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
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
  %a_values_host = memref.get_global @a_values : memref<5xf64>
  %a_values, %t5 = gpu.alloc async [%t4] () : memref<5xf64>
  %t6 = gpu.memcpy async [%t5] %a_values, %a_values_host : memref<5xf64>, memref<5xf64>
  %a, %t7 = gpu.create_csr async [%t6] %c3, %c4, %c5, %a_positions, %a_columns, %a_values : memref<4xi32>, memref<5xi32>, memref<5xf64>
  %x_values_host = memref.get_global @x_values : memref<3xf64>
  %x_values, %t8 = gpu.alloc async [%t7] () : memref<3xf64>
  %t9 = gpu.memcpy async [%t8] %x_values, %x_values_host : memref<3xf64>, memref<3xf64>
  %x, %t10 = gpu.create_dn_tensor async [%t9] %x_values, %c3 : index into memref<3xf64>
  %y_values_host = memref.get_global @y_values : memref<4xf64>
  %y_values, %t11 = gpu.alloc async [%t10] () : memref<4xf64>
  %t12 = gpu.memcpy async [%t11] %y_values, %y_values_host : memref<4xf64>, memref<4xf64>
  %y, %t13 = gpu.create_dn_tensor async [%t12] %y_values, %c4 : index into memref<4xf64>

  %bytes, %t14 = gpu.spmv_buffer_size async [%t13] %a{TRANSPOSE}, %x, %y into f64
  %workspace, %t15 = gpu.alloc async [%t14] (%bytes) : memref<?xi8>
  %t16 = gpu.spmv async [%t15] %a{TRANSPOSE}, %x, %y, %workspace : memref<?xi8> into f64
  %t17 = gpu.memcpy async [%t16] %y_values_host, %y_values : memref<4xf64>, memref<4xf64>

  %t18 = gpu.destroy_sp_mat async [%t17] %a
  %t19 = gpu.destroy_dn_tensor async [%t18] %x
  %t20 = gpu.destroy_dn_tensor async [%t19] %y
  %t21 = gpu.dealloc async [%t20] %a_positions : memref<4xi32>
  %t22 = gpu.dealloc async [%t21] %a_columns : memref<5xi32>
  %t23 = gpu.dealloc async [%t22] %a_values : memref<5xf64>
  %t24 = gpu.dealloc async [%t23] %x_values : memref<3xf64>
  %t25 = gpu.dealloc async [%t24] %y_values : memref<4xf64>
  %t26 = gpu.dealloc async [%t25] %workspace : memref<?xi8>
  gpu.wait [%t26]

  %y_values_host_pad = arith.constant 0.0 : f64
  %y_values_host_all = vector.transfer_read %y_values_host[%c0], %y_values_host_pad : memref<4xf64>, vector<4xf64>
  vector.print %y_values_host_all : vector<4xf64>
  llvm.call @mgpuDestroySparseEnv() : () -> ()
  return
}
