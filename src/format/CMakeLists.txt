add_library(heapreel_format STATIC
  chunk_queue.cpp
  compressor.cpp
  control_client.cpp
  ending.cpp
  epoch_writer.cpp
  files.cpp
  hash.cpp
  memory_headroom.cpp
  page_filter.cpp
  path_syntax.cpp
  recorder_options.cpp
  recording.cpp
  recording_directory.cpp
  ring.cpp
  used_pages.cpp
  utf16.cpp
)
target_include_directories(heapreel_format SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(heapreel_format PRIVATE ${ZSTD_STATIC_LIBRARY})
