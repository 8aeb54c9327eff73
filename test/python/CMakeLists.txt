# The Python package in the build folder. The tests for PyTorch and CuPy skip where those are missing.

find_package(Python REQUIRED COMPONENTS Interpreter)
set(pytest ${Python_EXECUTABLE} -m pytest -q)
add_test(NAME python-checked COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR} --device checked)
# The CPU has the same kernels, but reads and writes the caller's memory in place.
add_test(NAME python-cpu COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_arrays.py
                                 ${CMAKE_CURRENT_SOURCE_DIR}/test_jit.py --device cpu)
set_tests_properties(python-checked python-cpu PROPERTIES ENVIRONMENT
                     PYTHONPATH=${PROJECT_BINARY_DIR}/python)
