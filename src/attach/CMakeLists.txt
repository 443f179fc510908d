sources_in(sources .)
add_library(heapreel_attach STATIC ${sources})
target_link_libraries(heapreel_attach PUBLIC heapreel_format heapreel_protocol)
