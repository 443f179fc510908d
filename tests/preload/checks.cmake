target_sources(test_scenarios PRIVATE programs/native/tight_spots.cpp)

# The rules of src/preload/README.md hold in the library, and the check notices when they are broken.
set(check_signal_safety ${PROJECT_SOURCE_DIR}/scripts/check-signal-safety)
add_test(NAME "the fault handler and the forked child reach only what is signal-safe"
  COMMAND ${check_signal_safety} $<TARGET_FILE:heapreel_preload>)

# Links the library again, with a call to malloc after the line of `source` that matches `line`. The check must fail
# with a chain that goes from `context` through `function`.
function(expect_unsafe name source line context function)
  set(target test_malloc_in_${name})
  set(patched ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  add_custom_command(OUTPUT ${patched} DEPENDS ${PROJECT_SOURCE_DIR}/${source} VERBATIM
    COMMAND sed "/${line}/a asm volatile(\"\" : : \"r\"(__builtin_malloc(1)));"
      ${PROJECT_SOURCE_DIR}/${source} > ${patched})
  cmake_path(GET source FILENAME file)
  # A source of a static library needs no filter: the linker takes ours, and then has no use for that member.
  add_library(${target} SHARED ${patched} "$<FILTER:$<TARGET_OBJECTS:heapreel_preload>,EXCLUDE,/${file}>")
  get_target_property(libraries heapreel_preload LINK_LIBRARIES)
  get_target_property(options heapreel_preload LINK_OPTIONS)
  list(FILTER libraries EXCLUDE REGEX "^::@")
  target_link_libraries(${target} PRIVATE ${libraries})
  target_link_options(${target} PRIVATE ${options})
  add_dependencies(${target} heapreel_preload)
  add_dependencies(heapreel_tests ${target})

  string(REPLACE "_" " " place ${name})
  set(test "the signal-safety check finds a malloc in ${place}")
  add_test(NAME ${test} COMMAND sh -c "\"$0\" \"$1\"; echo status $?" ${check_signal_safety} $<TARGET_FILE:${target}>)
  set_tests_properties(${test} PROPERTIES
    PASS_REGULAR_EXPRESSION "${context} reaches malloc\n.*${function}[^\n]*\n    malloc\n.*status 1")
endfunction()

expect_unsafe(the_handler src/preload/faults/fault_handler.cpp "^bool FaultHandler::handle("
  "the handler" FaultHandler::handle)
expect_unsafe(a_callback src/preload/faults/fault_handler.cpp "logger_.log_write(.*{$"
  "the handler" FunctionRef)
expect_unsafe(a_virtual_function src/preload/watch/watches.cpp "^void Watches::release_all("
  "a stored pointer" Watches::release_all)
expect_unsafe(the_child src/snapshot/child.cpp "^void run_child(" "the child" run_child)
