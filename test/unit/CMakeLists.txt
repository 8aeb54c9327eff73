# One GoogleTest suite for the runtime and io, run on every device present.

find_package(GTest REQUIRED)

spargo_sources(sources .)
if(NOT SPARGO_COMPILER)
  list(FILTER sources EXCLUDE REGEX "^compiled/")
endif()
add_executable(spargo-tests ${sources})
target_include_directories(spargo-tests PRIVATE .)
target_link_libraries(spargo-tests PRIVATE spargo_bench spargo_cuda_runtime GTest::gmock
                      GTest::gtest_main $<TARGET_NAME_IF_EXISTS:spargo_compiler>)
# Tests compile three times faster unoptimised, and the work is in the library.
target_compile_options(spargo-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_precompile_headers(spargo-tests PRIVATE <gmock/gmock.h> <gtest/gtest.h> <complex> <filesystem>
                          <random>)
add_test(NAME unit COMMAND spargo-tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME unit-heavy COMMAND spargo-tests --gtest_brief=1
         "--gtest_filter=*.CountsMoreThanTwoToThe31Products/c*:*.SquaresAHalfFullMatrix*/c*-*cuda")
set_tests_properties(unit-heavy PROPERTIES ENVIRONMENT SPARGO_HEAVY_TESTS=1)
