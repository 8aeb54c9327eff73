# Looks for cuSPARSELt's header, which is no part of the CUDA toolkit. `make` fetches it. The
# library itself is loaded at run time.

set(SPARGO_CUSPARSELT_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/.cache/cusparselt/include CACHE PATH
    "The folder that holds cusparseLt.h")

# `pip install` has it among its build requirements.
if(SKBUILD AND NOT EXISTS ${SPARGO_CUSPARSELT_INCLUDE_DIR})
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cusparselt as c; print(*c.__path__)"
                  OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(package)
    set(SPARGO_CUSPARSELT_INCLUDE_DIR ${package}/include)
  endif()
endif()

# A glob, so that the build notices when the header arrives.
file(GLOB SPARGO_CUSPARSELT_HEADER CONFIGURE_DEPENDS ${SPARGO_CUSPARSELT_INCLUDE_DIR}/cusparseLt.h*)
if(SPARGO_HAVE_CUDA AND NOT SPARGO_CUSPARSELT_HEADER)
  message(STATUS "No cusparseLt.h in ${SPARGO_CUSPARSELT_INCLUDE_DIR}: 2:4 products will run as dense ones")
endif()

# Leaves in the list `variable` either the sources in folders named cusparselt, or else the file
# without_cusparselt.cpp that stands in for them.
function(spargo_choose_cusparselt_sources variable)
  set(kept ${${variable}})
  if(SPARGO_HAVE_CUDA AND SPARGO_CUSPARSELT_HEADER)
    list(FILTER kept EXCLUDE REGEX "without_cusparselt")
    set(users ${kept})
    list(FILTER users INCLUDE REGEX "/cusparselt/")
    set_property(SOURCE ${users} PROPERTY COMPILE_OPTIONS -isystem ${SPARGO_CUSPARSELT_INCLUDE_DIR})
  else()
    list(FILTER kept EXCLUDE REGEX "/cusparselt/")
  endif()
  set(${variable} ${kept} PARENT_SCOPE)
endfunction()
