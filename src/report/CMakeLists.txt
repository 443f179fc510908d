file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heapreel_report STATIC ${sources})
target_link_libraries(heapreel_report PUBLIC heapreel_analysis PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_link_libraries(heapreel_report PUBLIC heapreel_doctor)
