# Programs that stock MLIR compiles, run with libspargo_cuda_runtime: through mlir-runner here, and
# linked ahead of time, as bin/stock/NAME, for GPU hosts that have no MLIR.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
set(tools ${LLVM_TOOLS_BINARY_DIR})
set(runner_utils ${LLVM_LIBRARY_DIR}/libmlir_c_runner_utils.so)
set(expect ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh)

add_library(spargo_stock_main OBJECT main.cpp)

# Lowers `base`.mlir with the given mlir-opt option, and builds bin/stock/NAME and NAME.expected.
function(spargo_stock_program base lowering)
  cmake_path(GET base FILENAME name)
  set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stock)
  add_custom_command(
    OUTPUT ${name}.mlir ${name}.o
    COMMAND ${tools}/mlir-opt ${base}.mlir ${lowering} -o ${name}.mlir
    COMMAND ${tools}/mlir-translate --mlir-to-llvmir ${name}.mlir -o ${name}.ll
    COMMAND ${tools}/llc -O0 --relocation-model=pic --filetype=obj ${name}.ll -o ${name}.o
    COMMAND ${tools}/llvm-objcopy --redefine-sym main=stockMain ${name}.o
    DEPENDS ${base}.mlir
    VERBATIM)
  add_executable(stock-${name} ${name}.o)
  target_link_libraries(stock-${name} PRIVATE spargo_stock_main spargo_cuda_runtime)
  set_target_properties(stock-${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${folder})
  configure_file(${base}.expected ${folder}/${name}.expected COPYONLY)
endfunction()

# The acceptance programs of which enable-gpu-libgen offloads a part.
foreach(name conjugate_gradients gcn_two_layer graph_attention loop_scaling_values
        matmul_2to4_convert sddmm_in_place spgemm_static spmm_matmul spmv_coo_soa spmv_csc spmv_csr
        spmv_empty_matrix spmv_empty_rows spmv_index16 spmv_index64 spmv_rectangular
        spmv_reuse_input)
  set(base ${PROJECT_SOURCE_DIR}/test/programs/${name})
  # MLIR offloads COO only with its own sparse tensor library.
  string(COMPARE EQUAL ${name} spmv_coo_soa library)
  spargo_stock_program(${base} "--sparsifier=enable-gpu-libgen enable-runtime-library=${library} \
gpu-triple=nvptx64-nvidia-cuda gpu-chip=sm_80 gpu-features=+ptx71 gpu-format=isa")
  if(library)
    target_link_libraries(stock-${name} PRIVATE ${runner_utils})
  endif()
  foreach(device cpu checked)
    add_test(NAME stock-${name}-${device}
             COMMAND ${expect} ${base}.expected env SPARGO_DEVICE=${device} ${tools}/mlir-runner
                     ${name}.mlir --entry-point-result=void
                     --shared-libs=$<TARGET_FILE:spargo_cuda_runtime>,${runner_utils})
  endforeach()
endforeach()

spargo_stock_program(${CMAKE_CURRENT_SOURCE_DIR}/gpu_kernels "--gpu-lower-to-nvvm-pipeline=\
cubin-chip=sm_80 cubin-features=+ptx71 cubin-format=isa")
add_test(NAME stock-gpu_kernels-need-a-gpu
         COMMAND env SPARGO_DEVICE=checked $<TARGET_FILE:stock-gpu_kernels>)
set_tests_properties(stock-gpu_kernels-need-a-gpu PROPERTIES PASS_REGULAR_EXPRESSION
                     "mgpuModuleGetFunction: the kernel .* needs a GPU, but the device is checked")
