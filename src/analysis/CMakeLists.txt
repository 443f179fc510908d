sources_in(sources *)
add_library(heapreel_analysis STATIC ${sources})
target_link_libraries(heapreel_analysis PUBLIC heapreel_hotspot heapreel_objects heapreel_decoder fmt::fmt)
target_link_libraries(heapreel_analysis PUBLIC heapreel_hotspot_core Threads::Threads)
