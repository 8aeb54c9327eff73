# libspargo_cuda_runtime: the mgpu* interface of MLIR's GPU lowering, over the runtime.

spargo_sources(sources .)
add_library(spargo_cuda_runtime SHARED ${sources})
spargo_compile_by_folder(spargo_cuda_runtime)
target_link_libraries(spargo_cuda_runtime PUBLIC spargo_runtime)
set_target_properties(spargo_cuda_runtime PROPERTIES CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
# The work is in the runtime, so more optimisation would only slow the build.
target_compile_options(spargo_cuda_runtime PRIVATE -O1)
# A JIT may close the library while OpenMP's threads and CUDA's exit handlers still need the runtime.
target_link_options(spargo_cuda_runtime PRIVATE LINKER:-z,nodelete)
if(NOT SPARGO_SANITIZE)
  target_link_options(spargo_cuda_runtime PRIVATE LINKER:--no-undefined)
endif()
