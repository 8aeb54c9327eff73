foreach(device cpu checked cuda)
  add_test(NAME programs-${device}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:spargo> ${device})
  set_tests_properties(programs-${device} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
