# For readers only: it allocates and throws, so libheapreel.so never links it.
sources_in(sources .)
add_library(heapreel_objects STATIC ${sources})
target_link_libraries(heapreel_objects PUBLIC heapreel_hotspot)
target_link_libraries(heapreel_objects PRIVATE fmt::fmt)
