# The report's page, which src/report embeds.
find_program(HEAPREEL_NODE NAMES node nodejs)
find_program(HEAPREEL_NPM npm)
if(NOT HEAPREEL_NODE OR NOT HEAPREEL_NPM)
  message(FATAL_ERROR "Building the report's page needs Node.js 18 or later, and npm. scripts/setup installs them.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* test/*)
add_custom_command(OUTPUT page.html report-licenses.txt browser-test.cjs
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-npm-packages web
  COMMAND ${HEAPREEL_NODE} build.js ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${sources} build.js package.json package-lock.json tsconfig.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the report's page"
  VERBATIM)
add_custom_target(heapreel_page DEPENDS page.html)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/report-licenses.txt DESTINATION share/doc/heapreel)
