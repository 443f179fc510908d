sources_in(sources .)
add_library(heapreel_dap STATIC ${sources})
target_link_libraries(heapreel_dap PUBLIC heapreel_report nlohmann_json::nlohmann_json)
