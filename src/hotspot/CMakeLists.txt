sources_in(sources . code heap live stacks vm)
add_library(heapreel_hotspot STATIC ${sources})
target_link_libraries(heapreel_hotspot PUBLIC heapreel_memory heapreel_protocol)
