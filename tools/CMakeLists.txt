find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(spargo-opt spargo-opt.cpp)
target_link_libraries(spargo-opt PRIVATE spargo_compiler)

spargo_sources(sources spargo)
add_executable(spargo ${sources})
spargo_compile_by_folder(spargo)
target_link_libraries(spargo PRIVATE spargo_bench spargo_compiler spargo_cuda_runtime CLI11::CLI11
                      nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(TARGET spargo_mpi)
  add_dependencies(spargo spargo_mpi)
endif()
target_compile_definitions(spargo PRIVATE SPARGO_VERSION="${PROJECT_VERSION}")
# The work is in the libraries, and CLI11 and the JSON header are slow to optimise.
target_compile_options(spargo PRIVATE -O0)
