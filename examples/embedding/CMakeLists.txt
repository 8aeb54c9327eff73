# A project that uses an installed Spargo: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(Embedding LANGUAGES C CXX)

find_package(Spargo 0.2 REQUIRED)

# Compiled ahead of time, so the program needs Spargo's runtime alone.
spargo_add_library(solver ../conjugate_gradients.mlir)
add_executable(solve solve.c)
target_link_libraries(solve PRIVATE solver)

# Compiled when it runs.
add_executable(multiply multiply.cpp)
target_compile_features(multiply PRIVATE cxx_std_17)
target_link_libraries(multiply PRIVATE Spargo::compiler)
