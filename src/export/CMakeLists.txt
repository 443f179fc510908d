sources_in(sources .)
add_library(heapreel_export STATIC ${sources})
target_link_libraries(heapreel_export PUBLIC heapreel_analysis PRIVATE ZLIB::ZLIB)
