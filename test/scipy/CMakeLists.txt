# `spargo run` beside SciPy. python3 is looked up when the test runs, so any environment will do.

foreach(device cpu checked)
  add_test(NAME scipy-${device}
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:spargo>
                   --device ${device})
  set_tests_properties(scipy-${device} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
