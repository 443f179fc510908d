sources_in(sources . read write)
add_library(heapreel_format STATIC ${sources})
target_link_libraries(heapreel_format PUBLIC heapreel_base PRIVATE ${ZSTD_STATIC_LIBRARY})
