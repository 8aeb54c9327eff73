# libspargo_mpi: the transport of `spargo run --distributed`, which loads it when it needs it.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "No MPI found: `spargo run --distributed` will not be available")
  return()
endif()
add_library(spargo_mpi MODULE transport.cpp)
target_link_libraries(spargo_mpi PRIVATE MPI::MPI_CXX)
spargo_search_path(spargo_mpi $ORIGIN)
install(TARGETS spargo_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
