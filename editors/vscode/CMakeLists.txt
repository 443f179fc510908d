# A .vsix is a zip file with two manifests, and the extension has no dependencies, so CMake alone can make it.
set(staged ${CMAKE_CURRENT_BINARY_DIR}/vsix)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package.json)
file(READ package.json manifest)
string(JSON description GET "${manifest}" description)
string(JSON manifest SET "${manifest}" version \"${PROJECT_VERSION}\")
foreach(key devDependencies prettier scripts)
  string(JSON manifest REMOVE "${manifest}" ${key})
endforeach()
file(CONFIGURE OUTPUT ${staged}/extension/package.json CONTENT "@manifest@\n" @ONLY)
configure_file(extension.vsixmanifest.in ${staged}/extension.vsixmanifest @ONLY)
configure_file(content-types.xml "${staged}/[Content_Types].xml" COPYONLY)
configure_file(extension.js ${staged}/extension/ COPYONLY)
configure_file(README.md ${staged}/extension/ COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${staged}/extension/LICENSE.txt COPYONLY)

set(vsix ${PROJECT_BINARY_DIR}/${HEAPREEL_SHARE_DIR}/heapreel.vsix)
set(files extension.vsixmanifest extension/package.json extension/extension.js extension/README.md extension/LICENSE.txt)
list(TRANSFORM files PREPEND ${staged}/ OUTPUT_VARIABLE staged_files)
add_custom_command(OUTPUT ${vsix}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${vsix} --format=zip "[Content_Types].xml" ${files}
  DEPENDS ${staged_files} content-types.xml
  WORKING_DIRECTORY ${staged}
  COMMENT "Packing the VS Code extension"
  VERBATIM)
add_custom_target(heapreel_vsix ALL DEPENDS ${vsix})
install(FILES ${vsix} DESTINATION ${HEAPREEL_SHARE_DIR})

# The client with which tests/dap drives the adapter.
file(GLOB client_sources CONFIGURE_DEPENDS test/*)
add_custom_command(OUTPUT client-test.cjs
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-npm-packages editors/vscode
  COMMAND node_modules/.bin/esbuild test/main.ts --bundle --platform=node --log-level=warning
    --outfile=${CMAKE_CURRENT_BINARY_DIR}/client-test.cjs
  DEPENDS ${client_sources} package-lock.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the debugger's test client"
  VERBATIM)
add_custom_target(test_dap_client DEPENDS client-test.cjs)
