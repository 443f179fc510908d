sources_in(sources . tables)
add_library(heapreel_sql STATIC ${sources})
target_link_libraries(heapreel_sql PUBLIC heapreel_report PRIVATE PkgConfig::sqlite PkgConfig::edit nlohmann_json::nlohmann_json)
