# `cmake --install`: the tools, the libraries, the public headers and find_package(Spargo).

include(CMakePackageConfigHelpers)

set(libraries spargo_runtime spargo_cuda_runtime)
if(SPARGO_COMPILER)
  list(APPEND libraries spargo_compiler)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  foreach(tool spargo spargo-opt)
    spargo_search_path(${tool} $ORIGIN/${to_libraries} $ORIGIN/../lib)
  endforeach()
  install(TARGETS spargo spargo-opt EXPORT Spargo)
endif()
foreach(library IN LISTS libraries)
  string(REPLACE spargo_ "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  spargo_search_path(${library} $ORIGIN)
endforeach()
install(TARGETS ${libraries} EXPORT Spargo INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/spargo/spargo.h include/spargo/spargo.hpp include/spargo/compiler.h
        include/spargo/distributed.h include/spargo/portrait.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spargo)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Spargo)
write_basic_package_version_file(SpargoConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Spargo NAMESPACE Spargo:: FILE SpargoTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/SpargoConfig.cmake ${PROJECT_BINARY_DIR}/SpargoConfigVersion.cmake
        DESTINATION ${package_folder})
