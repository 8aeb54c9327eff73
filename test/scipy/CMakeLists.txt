# `spargo run` beside SciPy. python3 is looked up when a test runs, so any environment will do.

foreach(script products kernels fusion scalings examples hard_cases absent_entries math_functions random_programs)
  foreach(device cpu checked)
    add_test(NAME scipy-${script}-${device}
             COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py $<TARGET_FILE:spargo>
                     --device ${device})
    set_tests_properties(scipy-${script}-${device} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

# A dense copy of one of these tensors would take terabytes. The cap makes that a prompt failure.
add_test(NAME scipy-huge_programs-checked
         COMMAND prlimit --as=8000000000 python3 ${CMAKE_CURRENT_SOURCE_DIR}/random_programs.py
                 $<TARGET_FILE:spargo> --device checked --huge)
set_tests_properties(scipy-huge_programs-checked PROPERTIES SKIP_RETURN_CODE 77)
