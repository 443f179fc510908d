sources_in(sources .)
add_library(heapreel_doctor STATIC ${sources})
target_link_libraries(heapreel_doctor PUBLIC heapreel_attach heapreel_format heapreel_protocol PRIVATE fmt::fmt)
