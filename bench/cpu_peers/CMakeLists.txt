# libspargo_cpu_peers, which compare.py loads. It is built only when asked for by name, and needs
# Eigen 3 and MLIR's command-line tools.

find_package(Eigen3 QUIET NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_program(SPARGO_MLIR_OPT NAMES mlir-opt-22 mlir-opt HINTS /usr/lib/llvm-22/bin)
find_program(SPARGO_MLIR_TRANSLATE NAMES mlir-translate-22 mlir-translate HINTS /usr/lib/llvm-22/bin)
if(NOT Eigen3_FOUND OR NOT SPARGO_MLIR_OPT OR NOT SPARGO_MLIR_TRANSLATE)
  return()
endif()

set(SPARGO_PEER_ARCH native CACHE STRING "Value of -march= for the CPU peers")

# The scalar and the vectorised code of stock MLIR, each under its own names.
set(scalar_options "")
set(vector_options "vl=16 reassociate-fp-reductions=true enable-index-optimizations=true")
foreach(kind scalar vector)
  add_custom_command(
    OUTPUT stock_${kind}.o
    COMMAND sed "s/@sp/@${kind}_sp/" ${CMAKE_CURRENT_SOURCE_DIR}/stock.mlir
            | ${SPARGO_MLIR_OPT} "--sparsifier=enable-runtime-library=false ${${kind}_options}"
            | ${SPARGO_MLIR_TRANSLATE} --mlir-to-llvmir
            | ${CMAKE_CXX_COMPILER} -O3 -march=${SPARGO_PEER_ARCH} -fPIC -Wno-override-module
              -c -x ir - -o stock_${kind}.o
    DEPENDS stock.mlir
    VERBATIM)
endforeach()

add_library(spargo_cpu_peers MODULE EXCLUDE_FROM_ALL peers.cpp stock_scalar.o stock_vector.o)
target_compile_options(spargo_cpu_peers PRIVATE -march=${SPARGO_PEER_ARCH})
target_link_libraries(spargo_cpu_peers PRIVATE spargo_bench Eigen3::Eigen OpenMP::OpenMP_CXX)
