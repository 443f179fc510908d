# CPack runs this on each staged tree before packing it.
cmake_minimum_required(VERSION 3.22)
set(tree ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

if(CPACK_GENERATOR STREQUAL "DEB")
  file(GLOB pages ${tree}/share/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  return()
endif()

# A tarball has no package manager to fetch the tool's libraries, so it carries all but the C and C++ runtimes.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${tree}/bin/heapreel RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
file(MAKE_DIRECTORY ${tree}/${CPACK_HEAPREEL_BUNDLE_DIR})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${tree}/${CPACK_HEAPREEL_BUNDLE_DIR}/${name})

  cmake_path(GET real FILENAME real_name)
  execute_process(COMMAND dpkg-query --search */${real_name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS /usr/share/doc/${owner}/copyright)
    file(COPY_FILE /usr/share/doc/${owner}/copyright ${tree}/${CPACK_HEAPREEL_BUNDLE_DIR}/${name}.copyright)
  else()
    message(WARNING "Found no licence for ${name}: add it before passing the tarball on")
  endif()
endforeach()
