sources_in(sources .)
add_library(heapreel_base STATIC ${sources})
target_include_directories(heapreel_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_source_files_properties(hash_avx2.cpp PROPERTIES
  COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
