# The Python package, as build/python/spargo. Its Python files there are links to the sources.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/spargo)
spargo_sources(sources native)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
target_link_libraries(_native PRIVATE spargo_compiler)
target_compile_definitions(_native PRIVATE SPARGO_VERSION="${PROJECT_VERSION}")
# With RPATH in place of RUNPATH, the loader also looks where the interpreter does. So under conda the
# C++ library is conda's, which other packages there need.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
spargo_search_path(_native $ORIGIN/${CMAKE_INSTALL_LIBDIR} $ORIGIN/lib)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spargo spargo/*.py
     spargo/_core spargo/_ops spargo/distributed spargo/pyg spargo/sparse spargo/torch)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spargo/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)

if(SKBUILD)
  # The package's folder is the prefix. It brings the libraries that not every system has.
  install(TARGETS _native LIBRARY DESTINATION .)
  install(CODE "
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES $<TARGET_FILE:spargo_compiler>
         PRE_EXCLUDE_REGEXES \"^ld-\" \"^lib(c|m|dl|rt|util|pthread|gcc_s|stdc[+][+]|z)[.]so\"
         DIRECTORIES ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
         RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX twice)
    list(FILTER needed EXCLUDE REGEX /libspargo_)
    foreach(name IN LISTS twice_FILENAMES)
      list(GET twice_\${name} 0 first)
      list(APPEND needed \${first})
    endforeach()
    set(folder \${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR})
    file(MAKE_DIRECTORY \${folder})
    foreach(library IN LISTS needed)
      cmake_path(GET library FILENAME name)
      file(COPY_FILE \${library} \${folder}/\${name})
    endforeach()")
endif()
