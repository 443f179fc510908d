# CPack runs this on each staged tree before packing it.
cmake_minimum_required(VERSION 3.22)
set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

function(copy_licence file output)
  execute_process(COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts/copy-licence ${file} ${output} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(WARNING "Add the licence of ${file} before passing the package on")
  endif()
endfunction()

file(MAKE_DIRECTORY ${tree}/share/doc/heapreel/licences)
foreach(file IN LISTS CPACK_HEAPREEL_LINKED_IN)
  cmake_path(GET file STEM name)
  copy_licence(${file} ${tree}/share/doc/heapreel/licences/${name})
endforeach()

if(CPACK_GENERATOR STREQUAL "DEB")
  file(GLOB pages ${tree}/share/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  return()
endif()

# A tarball has no package manager to fetch the tool's libraries, so it carries all but glibc.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${tree}/bin/heapreel RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
set(bundle ${tree}/${CPACK_HEAPREEL_BUNDLE_DIR})
file(MAKE_DIRECTORY ${bundle})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  execute_process(COMMAND ${CPACK_HEAPREEL_STRIP} --strip-debug -o ${bundle}/${name} ${real} COMMAND_ERROR_IS_FATAL ANY)
  copy_licence(${real} ${bundle}/${name}.copyright)
endforeach()

# A compiler from elsewhere has put its own folder in what it linked.
if(CPACK_HEAPREEL_PATCHELF)
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${CPACK_HEAPREEL_PATCHELF} --force-rpath --set-rpath $ORIGIN/../${CPACK_HEAPREEL_BUNDLE_DIR} ${tree}/bin/heapreel
    COMMAND ${CPACK_HEAPREEL_PATCHELF} --remove-rpath ${tree}/lib/heapreel/libheapreel.so)
endif()
