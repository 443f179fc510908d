sources_in(sources . *)
add_library(heapreel_report STATIC ${sources})
target_link_libraries(heapreel_report PUBLIC heapreel_analysis PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_link_libraries(heapreel_report PUBLIC heapreel_doctor heapreel_export)

set(page ${PROJECT_BINARY_DIR}/web/page.html)
set_source_files_properties(page/template.S PROPERTIES
  COMPILE_DEFINITIONS HEAPREEL_PAGE_TEMPLATE="${page}" OBJECT_DEPENDS ${page})
add_dependencies(heapreel_report heapreel_page)
