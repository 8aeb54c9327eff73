# Tests of the passes, the diagnostics and the command line. They need no GPU.

find_package(MLIR REQUIRED CONFIG)
find_program(SPARGO_LIT NAMES lit llvm-lit lit.py REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit)
add_test(NAME lit
         COMMAND ${SPARGO_LIT} --succinct --verbose ${CMAKE_CURRENT_SOURCE_DIR}
                 -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR})
