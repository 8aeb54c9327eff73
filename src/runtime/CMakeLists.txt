# libspargo_runtime: support, io and the runtime. It links no LLVM, and no CUDA library that would
# have to be present at start-up.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

spargo_sources(sources . ../support ../io ../stock/helpers)
add_library(spargo_runtime SHARED ${sources})
spargo_compile_by_folder(spargo_runtime)
target_link_libraries(spargo_runtime PUBLIC $<BUILD_INTERFACE:Threads::Threads>
                      PRIVATE OpenMP::OpenMP_CXX spargo_archive ${CMAKE_DL_LIBS})
set_source_files_properties(api/version.cpp PROPERTIES COMPILE_DEFINITIONS
                            SPARGO_VERSION="${PROJECT_VERSION}")
target_link_options(spargo_runtime PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
# Otherwise its inline functions would be taken from the executable, which may not optimise them.
target_link_options(spargo_runtime PRIVATE LINKER:-Bsymbolic-functions)
if(SPARGO_SANITIZE)
  # The sanitizer's own symbols come from the executable.
  target_link_options(spargo_runtime PRIVATE LINKER:-z,undefs)
endif()

if(SPARGO_HAVE_CUDA)
  target_link_libraries(spargo_runtime PUBLIC $<BUILD_INTERFACE:CUDA::cudart_static>)
endif()
