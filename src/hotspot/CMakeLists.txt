add_library(heapreel_hotspot STATIC
  bytecode_reader.cpp
  class_reader.cpp
  code_cache.cpp
  frame_values.cpp
  heap_survey.cpp
  inlining.cpp
  live_fields.cpp
  live_objects.cpp
  live_path.cpp
  metadata.cpp
  stack_walker.cpp
  store_origin.cpp
  thread_list.cpp
  thread_records.cpp
  vm.cpp
  vm_structs.cpp
)
target_link_libraries(heapreel_hotspot PUBLIC heapreel_memory)
