sources_in(sources . recording)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(heapreel_commands STATIC ${sources})
target_link_libraries(heapreel_commands PUBLIC heapreel_dap heapreel_sql heapreel_report)
target_compile_definitions(heapreel_commands PRIVATE HEAPREEL_LIB_DIR="${HEAPREEL_LIB_DIR}")

add_executable(heapreel main.cpp)
target_link_libraries(heapreel PRIVATE heapreel_commands CLI11::CLI11)
# RPATH, unlike RUNPATH, also serves the bundled libraries' own needs.
target_link_options(heapreel PRIVATE LINKER:--disable-new-dtags)
set_target_properties(heapreel PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPREEL_BIN_DIR}
  INSTALL_RPATH $ORIGIN/../${HEAPREEL_BUNDLE_DIR}
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
add_subdirectory(manual)

configure_file(heapreel-java ${PROJECT_BINARY_DIR}/${HEAPREEL_BIN_DIR}/heapreel-java COPYONLY)
install(TARGETS heapreel DESTINATION ${HEAPREEL_BIN_DIR})
install(PROGRAMS heapreel-java DESTINATION ${HEAPREEL_BIN_DIR})
