# The benchmark library behind `spargo bench`, and spargo-bench, which runs it without MLIR.

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

spargo_sources(sources .)
list(FILTER sources EXCLUDE REGEX "^(main.cpp|cpu_peers/)")
add_library(spargo_bench STATIC ${sources})
spargo_compile_by_folder(spargo_bench)
target_include_directories(spargo_bench PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spargo_bench PUBLIC spargo_runtime
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
if(SPARGO_HAVE_CUDA)
  target_link_libraries(spargo_bench PRIVATE CUDA::cudart_static)
endif()
# Nothing in these is timed, and their headers are slow to optimise.
set_source_files_properties(bench.cpp chart.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(spargo-bench main.cpp)
target_link_libraries(spargo-bench PRIVATE spargo_bench)

add_subdirectory(cpu_peers)
