set(probe_sources ${PROJECT_SOURCE_DIR}/java/probe)
file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS ${probe_sources}/*.java)
set(probe ${CMAKE_CURRENT_BINARY_DIR}/java/lang/HeapreelProbe.class)
set(hook ${CMAKE_CURRENT_BINARY_DIR}/java/lang/HeapreelHook.class)
add_custom_command(OUTPUT ${probe} ${hook} DEPENDS ${java_sources} VERBATIM
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -g:none -Xlint:all,-options -Werror -d ${CMAKE_CURRENT_BINARY_DIR} ${java_sources})
set_source_files_properties(probe_bytes.S PROPERTIES
  COMPILE_DEFINITIONS "HEAPREEL_PROBE_CLASS=\"${probe}\";HEAPREEL_HOOK_CLASS=\"${hook}\"" OBJECT_DEPENDS "${probe};${hook}")

sources_in(sources .)
add_library(heapreel_classfile STATIC ${sources} ${probe})
target_link_libraries(heapreel_classfile PUBLIC heapreel_base)
