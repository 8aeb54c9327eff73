// Multiplies two CSR matrices by the steps of gpu.spgemm_*, and prints the product's arrays.
llvm.func @mgpuCreateSparseEnv()
llvm.func @mgpuDestroySparseEnv()
memref.global "private" @a_positions : memref<4xi32> = dense<[0, 2, 2, 5]>
memref.global "private" @a_columns : memref<5xi32> = dense<[0, 2, 0, 1, 3]>
memref.global "private" @a_values : memref<5xf32> = dense<[1.0, 2.0, 3.0, -4.0, 5.0]>
memref.global "private" @b_positions : memref<5xi32> = dense<[0, 1, 2, 3, 5]>
memref.global "private" @b_columns : memref<5xi32> = dense<[1, 0, 1, 0, 2]>
memref.global "private" @b_values : memref<5xf32> = dense<[1.0, 2.0, 3.0, 4.0, 5.0]>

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
  %a_values_host = memref.get_global @a_values : memref<5xf32>
  %a_values, %t5 = gpu.alloc async [%t4] () : memref<5xf32>
  %t6 = gpu.memcpy async [%t5] %a_values, %a_values_host : memref<5xf32>, memref<5xf32>
  %a, %t7 = gpu.create_csr async [%t6] %c3, %c4, %c5, %a_positions, %a_columns, %a_values : memref<4xi32>, memref<5xi32>, memref<5xf32>
  %b_positions_host = memref.get_global @b_positions : memref<5xi32>
  %b_positions, %t8 = gpu.alloc async [%t7] () : memref<5xi32>
  %t9 = gpu.memcpy async [%t8] %b_positions, %b_positions_host : memref<5xi32>, memref<5xi32>
  %b_columns_host = memref.get_global @b_columns : memref<5xi32>
  %b_columns, %t10 = gpu.alloc async [%t9] () : memref<5xi32>
  %t11 = gpu.memcpy async [%t10] %b_columns, %b_columns_host : memref<5xi32>, memref<5xi32>
  %b_values_host = memref.get_global @b_values : memref<5xf32>
  %b_values, %t12 = gpu.alloc async [%t11] () : memref<5xf32>
  %t13 = gpu.memcpy async [%t12] %b_values, %b_values_host : memref<5xf32>, memref<5xf32>
  %b, %t14 = gpu.create_csr async [%t13] %c4, %c3, %c5, %b_positions, %b_columns, %b_values : memref<5xi32>, memref<5xi32>, memref<5xf32>
  %c_positions, %t15 = gpu.alloc async [%t14] () : memref<4xi32>
  %no_columns, %t16 = gpu.alloc async [%t15] (%c0) : memref<?xi32>
  %no_values, %t17 = gpu.alloc async [%t16] (%c0) : memref<?xf32>
  %c, %t18 = gpu.create_csr async [%t17] %c3, %c3, %c0, %c_positions, %no_columns, %no_values : memref<4xi32>, memref<?xi32>, memref<?xf32>

  %steps, %t19 = gpu.spgemm_create_descr async [%t18]
  %estimate_bytes, %t20 = gpu.spgemm_work_estimation_or_compute async [%t19] {WORK_ESTIMATION} %a, %b, %c, %steps, %c0, %no_values : f32 into memref<?xf32>
  %estimate_room, %t21 = gpu.alloc async [%t20] (%estimate_bytes) : memref<?xi8>
  %estimate_used, %t22 = gpu.spgemm_work_estimation_or_compute async [%t21] {WORK_ESTIMATION} %a, %b, %c, %steps, %estimate_bytes, %estimate_room : f32 into memref<?xi8>
  %compute_bytes, %t23 = gpu.spgemm_work_estimation_or_compute async [%t22] {COMPUTE} %a, %b, %c, %steps, %c0, %no_values : f32 into memref<?xf32>
  %compute_room, %t24 = gpu.alloc async [%t23] (%compute_bytes) : memref<?xi8>
  %compute_used, %t25 = gpu.spgemm_work_estimation_or_compute async [%t24] {COMPUTE} %a, %b, %c, %steps, %compute_bytes, %compute_room : f32 into memref<?xi8>
  %rows, %columns, %entries, %t26 = gpu.spmat_get_size async [%t25] %c
  %c_columns, %t27 = gpu.alloc async [%t26] (%entries) : memref<?xi32>
  %c_values, %t28 = gpu.alloc async [%t27] (%entries) : memref<?xf32>
  %t29 = gpu.set_csr_pointers async [%t28] %c, %c_positions, %c_columns, %c_values : memref<4xi32>, memref<?xi32>, memref<?xf32>
  %t30 = gpu.spgemm_copy async [%t29] %a, %b, %c, %steps : f32
  %t31 = gpu.spgemm_destroy_descr async [%t30] %steps

  %positions_host = memref.alloca() : memref<4xi32>
  %t32 = gpu.memcpy async [%t31] %positions_host, %c_positions : memref<4xi32>, memref<4xi32>
  %columns_host = memref.alloca() : memref<4xi32>
  %t33 = gpu.memcpy async [%t32] %columns_host, %c_columns : memref<4xi32>, memref<?xi32>
  %values_host = memref.alloca() : memref<4xf32>
  %t34 = gpu.memcpy async [%t33] %values_host, %c_values : memref<4xf32>, memref<?xf32>
  %t35 = gpu.destroy_sp_mat async [%t34] %a
  %t36 = gpu.destroy_sp_mat async [%t35] %b
  %t37 = gpu.destroy_sp_mat async [%t36] %c
  %t38 = gpu.dealloc async [%t37] %a_positions : memref<4xi32>
  %t39 = gpu.dealloc async [%t38] %a_columns : memref<5xi32>
  %t40 = gpu.dealloc async [%t39] %a_values : memref<5xf32>
  %t41 = gpu.dealloc async [%t40] %b_positions : memref<5xi32>
  %t42 = gpu.dealloc async [%t41] %b_columns : memref<5xi32>
  %t43 = gpu.dealloc async [%t42] %b_values : memref<5xf32>
  %t44 = gpu.dealloc async [%t43] %c_positions : memref<4xi32>
  %t45 = gpu.dealloc async [%t44] %no_columns : memref<?xi32>
  %t46 = gpu.dealloc async [%t45] %no_values : memref<?xf32>
  %t47 = gpu.dealloc async [%t46] %estimate_room : memref<?xi8>
  %t48 = gpu.dealloc async [%t47] %compute_room : memref<?xi8>
  %t49 = gpu.dealloc async [%t48] %c_columns : memref<?xi32>
  %t50 = gpu.dealloc async [%t49] %c_values : memref<?xf32>
  gpu.wait [%t50]

  %positions_host_pad = arith.constant 0 : i32
  %positions_host_all = vector.transfer_read %positions_host[%c0], %positions_host_pad : memref<4xi32>, vector<4xi32>
  vector.print %positions_host_all : vector<4xi32>
  %columns_host_pad = arith.constant 0 : i32
  %columns_host_all = vector.transfer_read %columns_host[%c0], %columns_host_pad : memref<4xi32>, vector<4xi32>
  vector.print %columns_host_all : vector<4xi32>
  %values_host_pad = arith.constant 0.0 : f32
  %values_host_all = vector.transfer_read %values_host[%c0], %values_host_pad : memref<4xf32>, vector<4xf32>
  vector.print %values_host_all : vector<4xf32>
  llvm.call @mgpuDestroySparseEnv() : () -> ()
  return
}
