add_subdirectory(unit)
if(SPARGO_SANITIZE MATCHES address)
  add_subdirectory(fuzz)
endif()
