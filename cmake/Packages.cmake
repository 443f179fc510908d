# `cpack --config build/CPackConfig.cmake` makes a tarball and a .deb in build/packages, for this system's glibc.
# scripts/release makes the tarball that runs on old ones.
install(FILES README.md CHANGELOG.md DESTINATION share/doc/heapreel)
install(DIRECTORY docs DESTINATION share/doc/heapreel)
install(FILES LICENSE DESTINATION share/doc/heapreel RENAME copyright)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME heapreel-${PROJECT_VERSION}-linux-x86_64${HEAPREEL_PACKAGE_SUFFIX})
set(CPACK_PACKAGE_CONTACT "The heapreel project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "flight recorder for the Java heap")
set(CPACK_PACKAGE_DESCRIPTION "Records the heap of an unmodified HotSpot JVM over time, and afterwards tells
what a field held at any moment, who wrote it and what referred to an object.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FinishPackage.cmake)
set(CPACK_HEAPREEL_BUNDLE_DIR ${HEAPREEL_BUNDLE_DIR})
set(CPACK_HEAPREEL_STRIP ${CMAKE_STRIP})
set(CPACK_HEAPREEL_PATCHELF ${HEAPREEL_PATCHELF})

# A file of each package that is compiled or linked into the binaries, by which its licence is found.
find_file(CLI11_HEADER CLI/CLI.hpp REQUIRED)
find_file(JSON_HEADER nlohmann/json.hpp REQUIRED)
set(CPACK_HEAPREEL_LINKED_IN ${ZSTD_STATIC_LIBRARY} ${XXHASH_INCLUDE_DIR}/xxhash.h ${CLI11_HEADER} ${JSON_HEADER})
foreach(runtime libstdc++.a libgcc.a)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${runtime}
    OUTPUT_VARIABLE file OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND CPACK_HEAPREEL_LINKED_IN ${file})
endforeach()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Reading needs no JVM, and the one to record is often not Debian's.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jre-headless)
include(CPack)
