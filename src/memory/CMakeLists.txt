add_library(heapreel_memory STATIC
  epoch_memory.cpp
  guarded_copy.S
  live_memory.cpp
)
target_link_libraries(heapreel_memory PUBLIC heapreel_format)

# A target of its own, since libheapreel.so must not link elfutils.
add_library(heapreel_core_memory STATIC
  core_container.cpp
  core_file.cpp
  core_memory.cpp
  file_search.cpp
  input_file.cpp
  loaded_image.cpp
)
target_link_libraries(heapreel_core_memory
  PUBLIC heapreel_format
  PRIVATE PkgConfig::dw PkgConfig::elf ${ZSTD_STATIC_LIBRARY}
)
