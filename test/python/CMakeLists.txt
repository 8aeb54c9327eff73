# The Python package in the build folder. The tests for CuPy need a GPU.

find_package(Python REQUIRED COMPONENTS Interpreter)

function(spargo_python_test name device)
  add_test(NAME python-${name}-${device} COMMAND ${Python_EXECUTABLE} -m pytest -q
           ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py --device ${device})
  set_tests_properties(python-${name}-${device} PROPERTIES ENVIRONMENT
                       PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM files REPLACE "^test_(.*)[.]py$" "\\1" OUTPUT_VARIABLE names)
foreach(name IN LISTS names)
  spargo_python_test(${name} checked)
endforeach()
# The CPU has the same kernels, but reads and writes the caller's memory in place.
foreach(name arrays jit distributed)
  spargo_python_test(${name} cpu)
endforeach()
