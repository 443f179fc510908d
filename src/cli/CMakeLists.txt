file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heapreel ${sources})
target_link_libraries(heapreel PRIVATE heapreel_report CLI11::CLI11)
target_compile_definitions(heapreel PRIVATE HEAPREEL_LIB_DIR="${HEAPREEL_LIB_DIR}")
set_target_properties(heapreel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPREEL_BIN_DIR})

configure_file(heapreel-java ${PROJECT_BINARY_DIR}/${HEAPREEL_BIN_DIR}/heapreel-java COPYONLY)
install(TARGETS heapreel DESTINATION ${HEAPREEL_BIN_DIR})
install(PROGRAMS heapreel-java DESTINATION ${HEAPREEL_BIN_DIR})
