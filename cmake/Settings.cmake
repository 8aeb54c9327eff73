# Language level, warnings and output folders shared by every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Relative search paths let bin/ and lib/ move to another machine together.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Gives an installed target one search path, for the build and for the installation. To make room
# for a second, CMake would pad the first with empty entries, which mean the current folder.
function(spargo_search_path target)
  set(folders ${ARGN})
  list(REMOVE_DUPLICATES folders)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${folders}" BUILD_WITH_INSTALL_RPATH ON)
  if(NOT SKBUILD)  # A wheel brings its libraries along.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()

find_program(SPARGO_CCACHE ccache)
if(SPARGO_CCACHE)
  set(launcher ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${SPARGO_CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${launcher})
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

if(SPARGO_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${SPARGO_SANITIZE};-gline-tables-only>")
  add_link_options(-fsanitize=${SPARGO_SANITIZE})
endif()

# Sets `variable` to the C++ and CUDA sources below the given folders. Sources in a folder named
# cuda are left out of a build without CUDA.
function(spargo_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE cpp)
  list(TRANSFORM ARGN APPEND /*.cu OUTPUT_VARIABLE cu)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${cpp} ${cu})
  if(NOT SPARGO_HAVE_CUDA)
    list(FILTER sources EXCLUDE REGEX "(^|/)cuda/")
  endif()
  spargo_choose_cusparselt_sources(sources)
  foreach(source IN LISTS sources)
    if(source MATCHES "[.]cu$")
      spargo_choose_cuda_code(${source})
    else()
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Compiles the C++ sources of each folder as one, since parsing the headers is most of the work of
# both the compiler and clang-tidy. So a name in an unnamed namespace must be unique in its folder.
function(spargo_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
