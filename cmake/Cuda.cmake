# Looks for the CUDA toolkit and sets SPARGO_HAVE_CUDA. Without one, Spargo builds for the CPU.

# From PTX, each first product takes seconds. A wheel has code for every card, and a build from
# source also for the newer ones that this machine has.
set(code sm_80 sm_90 compute_80)
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE cards ERROR_QUIET)
foreach(major 10 12)
  if(cards MATCHES "(^|\n)${major}[.]")
    list(APPEND code sm_${major}0)
  endif()
endforeach()
list(JOIN code "," code)
set(SPARGO_CUDA_CODE ${code} CACHE STRING "Machine code and PTX to embed")

set(SPARGO_HAVE_CUDA OFF)
if(SPARGO_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
  endif()
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No CUDA toolkit found: building for the CPU alone")
  elseif(nvcc_banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 LESS 13)
    message(WARNING "${CMAKE_CUDA_COMPILER} is of CUDA ${CMAKE_MATCH_1}, but 13 is needed: building "
                    "for the CPU alone. Set CUDA_HOME or CMAKE_CUDA_COMPILER to use another.")
    unset(CMAKE_CUDA_COMPILER CACHE)
  else()
    set(SPARGO_HAVE_CUDA ON)
  endif()
endif()

if(SPARGO_HAVE_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH programs)
  if(EXISTS ${programs}/x86_64-conda-linux-gnu-g++ AND NOT CMAKE_CUDA_HOST_COMPILER)
    set(CMAKE_CUDA_HOST_COMPILER ${programs}/x86_64-conda-linux-gnu-g++)
  endif()
  enable_language(CUDA)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit 13 REQUIRED)
  # By name, as CMake finds the system's librt even where the compiler has a C library of its own.
  target_link_libraries(CUDA::cudart_static INTERFACE rt)
  string(APPEND CMAKE_CUDA_FLAGS
         " --expt-relaxed-constexpr --extended-lambda -Xfatbin=-compress-all -diag-suppress=445")
  add_compile_definitions(SPARGO_HAVE_CUDA)
  include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})
endif()

# Says what code a CUDA source gets. One pass over the source makes all of it, except that
# overlapped launches need a second pass for sm_90.
function(spargo_choose_cuda_code source)
  string(REPLACE "," ";" targets ${SPARGO_CUDA_CODE})
  set(options)
  file(STRINGS ${source} overlaps REGEX "^#include .*/overlapped_launch.cuh")
  if(overlaps AND sm_90 IN_LIST targets)
    list(REMOVE_ITEM targets sm_90)
    list(APPEND options --generate-code=arch=compute_90,code=sm_90 -DSPARGO_OVERLAPS_ON_SM_90)
  endif()
  if(targets)
    list(JOIN targets "," targets)
    list(APPEND options --generate-code=arch=compute_80,code=[${targets}])
  endif()
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()
