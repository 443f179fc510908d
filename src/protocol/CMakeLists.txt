sources_in(sources .)
add_library(heapreel_protocol STATIC ${sources})
target_link_libraries(heapreel_protocol PUBLIC heapreel_base)
