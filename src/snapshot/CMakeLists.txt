sources_in(sources . garbage)
add_library(heapreel_snapshot STATIC ${sources})
target_link_libraries(heapreel_snapshot PUBLIC heapreel_hotspot)
