# find_package(Spargo) gives the libraries Spargo::runtime and Spargo::compiler, the tool
# Spargo::spargo, and the function below.

include(${CMAKE_CURRENT_LIST_DIR}/SpargoTargets.cmake)

# spargo_add_library(NAME PROGRAM.mlir [OPTION OF spargo compile]...)
# Makes libNAME.so and NAME.h, which a target gets by linking NAME.
function(spargo_add_library name program)
  get_filename_component(program ${program} ABSOLUTE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.spargo)
  set(library ${folder}/lib${name}.so)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${library} ${folder}/${name}.h
                     COMMAND Spargo::spargo compile ${program} -o ${library} ${ARGN}
                     DEPENDS ${program} Spargo::spargo VERBATIM)
  add_custom_target(${name}_compiled DEPENDS ${library})
  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${library} IMPORTED_SONAME lib${name}.so
                        INTERFACE_INCLUDE_DIRECTORIES ${folder}
                        INTERFACE_LINK_LIBRARIES Spargo::runtime)
  add_dependencies(${name} ${name}_compiled)
endfunction()
