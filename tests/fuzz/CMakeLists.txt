# Only the sanitized build can link these. The ordinary one describes them for clang-tidy.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
include_directories(..)

add_library(heapreel_fuzzing STATIC items.cpp sample_class.cpp sample_core.cpp sample_heap.cpp target.cpp)
target_link_libraries(heapreel_fuzzing PUBLIC heapreel_commands)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE heapreel_fuzzing ${ZSTD_STATIC_LIBRARY})
add_custom_target(fuzzers DEPENDS write_seeds)

foreach(name parsers core objects recording classfile dap)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE heapreel_fuzzing)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
target_link_libraries(classfile_fuzzer PRIVATE heapreel_classfile)
target_compile_definitions(dap_fuzzer PRIVATE
  HEAPREEL_SAMPLE_RECORDING="${PROJECT_SOURCE_DIR}/tests/recordings/v1/watch/run.reel")
target_link_libraries(parsers_fuzzer PRIVATE heapreel_snapshot)
target_sources(objects_fuzzer PRIVATE item_mutator.cpp)
target_sources(recording_fuzzer PRIVATE item_mutator.cpp)
