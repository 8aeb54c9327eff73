# libspargo_compiler: the front ends, the compiler and all they need of MLIR and LLVM. Only what is
# marked SPARGO_COMPILER_API is visible, so it loads beside libraries that bring their own LLVM.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Spargo needs MLIR 22, but ${MLIR_DIR} has ${LLVM_VERSION}: set MLIR_DIR")
endif()

set(generated_root ${PROJECT_BINARY_DIR}/generated)
file(GLOB_RECURSE definitions CONFIGURE_DEPENDS *.td)
list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE tablegen_includes)

# Makes compiler/<output> from a .td file, and adds it to the list `generated`.
function(spargo_tablegen input output)
  set(path ${generated_root}/compiler/${output})
  add_custom_command(
    OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} ${tablegen_includes} -I${PROJECT_SOURCE_DIR}/src
            --write-if-changed ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path}
    DEPENDS ${definitions})
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY ${generated_root}/compiler/dialect)
spargo_tablegen(dialect/base.td dialect/dialect.h.inc -gen-dialect-decls -dialect=spargo)
spargo_tablegen(dialect/base.td dialect/dialect.cpp.inc -gen-dialect-defs -dialect=spargo)
spargo_tablegen(dialect/base.td dialect/enums.h.inc -gen-enum-decls)
spargo_tablegen(dialect/base.td dialect/enums.cpp.inc -gen-enum-defs)
spargo_tablegen(dialect/interfaces.td dialect/interfaces.h.inc -gen-op-interface-decls)
spargo_tablegen(dialect/interfaces.td dialect/interfaces.cpp.inc -gen-op-interface-defs)
spargo_tablegen(dialect/ops.td dialect/ops.h.inc -gen-op-decls)
spargo_tablegen(dialect/ops.td dialect/ops.cpp.inc -gen-op-defs)
spargo_tablegen(passes.td passes.h.inc -gen-pass-decls -name Spargo)

# Imported targets may depend on the shared libLLVM, so the archives are named as files. The linker
# takes from them only what is used.
get_property(components GLOBAL PROPERTY MLIR_ALL_LIBS)
list(APPEND components ${LLVM_AVAILABLE_LIBS})
list(FILTER components EXCLUDE REGEX "CAPI|Polly|Test|TableGen|Tblgen")
foreach(component IN LISTS components)
  if(TARGET ${component})
    get_target_property(type ${component} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives $<TARGET_FILE:${component}>)
    endif()
  endif()
endforeach()

find_package(ZLIB REQUIRED)
spargo_sources(sources . ../frontend)
add_custom_target(spargo_tablegen DEPENDS ${generated})
add_library(spargo_compiler SHARED ${sources})
spargo_compile_by_folder(spargo_compiler)
add_dependencies(spargo_compiler spargo_tablegen)
target_include_directories(spargo_compiler SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
                           ${generated_root})
set_target_properties(spargo_compiler PROPERTIES CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
# The time goes into MLIR's and LLVM's own code, so more optimisation would only slow the build.
target_compile_options(spargo_compiler PRIVATE -O1
                       "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
find_file(SPARGO_LIBDEVICE libdevice.10.bc HINTS ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..
          PATH_SUFFIXES nvvm/libdevice NO_DEFAULT_PATH)
if(SPARGO_LIBDEVICE)
  set_source_files_properties(generate/libdevice.cpp PROPERTIES COMPILE_DEFINITIONS
                              SPARGO_LIBDEVICE="${SPARGO_LIBDEVICE}")
endif()
target_precompile_headers(spargo_compiler PRIVATE precompiled.h)
target_link_libraries(spargo_compiler PUBLIC spargo_runtime
                      PRIVATE -Wl,--start-group ${archives} -Wl,--end-group ZLIB::ZLIB
                              $<TARGET_NAME_IF_EXISTS:zstd::libzstd_shared> ${CMAKE_DL_LIBS})
# The cache of compiled programs tells builds apart by their ID.
target_link_options(spargo_compiler PRIVATE LINKER:--gc-sections LINKER:--exclude-libs,ALL
                    LINKER:--build-id
                    $<$<CONFIG:Release>:LINKER:--strip-all>)
if(NOT SPARGO_SANITIZE)
  target_link_options(spargo_compiler PRIVATE LINKER:--no-undefined)
endif()
