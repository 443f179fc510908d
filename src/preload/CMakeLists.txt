# Apart, so that tests can run them without a JVM.
set(budgets ${CMAKE_CURRENT_SOURCE_DIR}/epochs/overhead_budget.cpp ${CMAKE_CURRENT_SOURCE_DIR}/faults/touch_yield.cpp)
sources_in(sources x86)
add_library(heapreel_recorder_parts STATIC ${sources} ${budgets})
target_link_libraries(heapreel_recorder_parts PUBLIC heapreel_memory)

sources_in(sources agent allocations epochs faults interpose late marks pages rewriting stores trace watch)
list(REMOVE_ITEM sources ${budgets})
add_library(heapreel_preload SHARED ${sources})
target_link_libraries(heapreel_preload PRIVATE heapreel_classfile heapreel_recorder_parts heapreel_snapshot jni_headers ${CMAKE_DL_LIBS} rt)
# Symbols are bound at load, as the loader's lazy resolver must not run in the handler or the child. A JVM may try to
# unload an agent that has refused to start.
target_link_options(heapreel_preload PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,now,-z,nodelete,-z,defs,--gc-sections,--exclude-libs,ALL)
set_target_properties(heapreel_preload PROPERTIES
  OUTPUT_NAME heapreel
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEAPREEL_LIB_DIR})
install(TARGETS heapreel_preload DESTINATION ${HEAPREEL_LIB_DIR})
# These declare libc's and the JVM's functions in their own way, so scripts/lint must read them alone.
set_source_files_properties(interpose/signal_masks.cpp agent/sudden_death.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Before 2.33, glibc's headers would define stat and its kin themselves.
set_source_files_properties(interpose/output_interposers.cpp PROPERTIES COMPILE_DEFINITIONS __NO_INLINE__)
