# The target spargo_archive: libarchive, for compressed files and archives. The shared library needs
# libxml2 and ICU, 35 MB that the wheel and the GPU archive would have to carry, for formats that
# Spargo does not read. From the static one, the linker takes only what is used.

find_package(ZLIB REQUIRED)
find_path(SPARGO_ARCHIVE_HEADERS archive_entry.h REQUIRED)
find_library(SPARGO_ARCHIVE NAMES libarchive.a archive REQUIRED)
add_library(spargo_archive INTERFACE)
target_include_directories(spargo_archive SYSTEM INTERFACE ${SPARGO_ARCHIVE_HEADERS})
target_link_libraries(spargo_archive INTERFACE ${SPARGO_ARCHIVE} ZLIB::ZLIB)
if(SPARGO_ARCHIVE MATCHES "[.]a$")
  # Debian's decrypts with nettle, and conda-forge's with OpenSSL.
  find_library(SPARGO_ARCHIVE_crypto NAMES nettle crypto NAMES_PER_DIR REQUIRED)
  target_link_libraries(spargo_archive INTERFACE ${SPARGO_ARCHIVE_crypto})
  foreach(library bz2 lzma zstd)
    find_library(SPARGO_ARCHIVE_${library} ${library} REQUIRED)
    target_link_libraries(spargo_archive INTERFACE ${SPARGO_ARCHIVE_${library}})
  endforeach()
endif()
