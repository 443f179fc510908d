sources_in(sources .)
add_library(heapreel_hotspot_core STATIC ${sources})
target_link_libraries(heapreel_hotspot_core PUBLIC heapreel_hotspot heapreel_core_memory)
