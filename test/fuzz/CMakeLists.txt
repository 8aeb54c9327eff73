# The libFuzzer target behind `make fuzz`. It has its own copy of io, built to report coverage.

spargo_sources(sources . ../../src/io ../../src/support)
add_executable(spargo-fuzz-files EXCLUDE_FROM_ALL ${sources})
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_link_libraries(spargo-fuzz-files PRIVATE OpenMP::OpenMP_CXX spargo_archive)
target_compile_options(spargo-fuzz-files PRIVATE -fsanitize=fuzzer)
target_link_options(spargo-fuzz-files PRIVATE -fsanitize=fuzzer LINKER:--wrap=crc32)
