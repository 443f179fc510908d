# Apart, so that tests can run it against the CPU.
add_library(heapreel_instructions STATIC instruction.cpp run_with_registers.S store_replay.cpp thread_context.cpp)
target_link_libraries(heapreel_instructions PUBLIC heapreel_memory)

add_library(heapreel_preload SHARED
  agent.cpp
  bounce.cpp
  collection_tracker.cpp
  complain.cpp
  control_server.cpp
  copy_room.cpp
  dlsym.S
  ending_file.cpp
  fault_handler.cpp
  interpose.cpp
  jvm_interposers.cpp
  kernel_outputs.cpp
  mapping_interposers.cpp
  output_directory.cpp
  output_interposers.cpp
  page_guard.cpp
  page_reclaimer.cpp
  recorder.cpp
  recorder_collections.cpp
  recorder_requests.cpp
  reel_binding.cpp
  safepoint.cpp
  signal_chain.cpp
  signal_masks.cpp
  sudden_death.cpp
  trapped_pages.cpp
  vm_log.cpp
  watch_logger.cpp
  watcher.cpp
  write_logger.cpp
)
target_link_libraries(heapreel_preload PRIVATE heapreel_instructions heapreel_snapshot jni_headers Threads::Threads ${CMAKE_DL_LIBS})
# Symbols are bound at load, as the loader's lazy resolver must not run in the handler or the child.
target_link_options(heapreel_preload PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,now,-z,defs,--gc-sections,--exclude-libs,ALL)
set_target_properties(heapreel_preload PROPERTIES
  OUTPUT_NAME heapreel
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPREEL_LIB_DIR})
install(TARGETS heapreel_preload DESTINATION ${HEAPREEL_LIB_DIR})
# These declare libc's and the JVM's functions in their own way, so scripts/lint must read them alone.
set_source_files_properties(signal_masks.cpp sudden_death.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
