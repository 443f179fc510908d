# For readers only: it allocates and throws, so libheapreel.so never links it.
add_library(heapreel_objects STATIC
  class_table.cpp
  containers.cpp
  heap_walk.cpp
  java_text.cpp
  object_reader.cpp
)
target_link_libraries(heapreel_objects PUBLIC heapreel_memory)
