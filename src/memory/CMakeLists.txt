add_library(heapreel_memory STATIC
  epoch_memory.cpp
  guarded_copy.S
  live_memory.cpp
)
target_link_libraries(heapreel_memory PUBLIC heapreel_format)
