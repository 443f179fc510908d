# A second build, with clang: the reader, its offline tests and the fuzzers, under ASan and UBSan. scripts/fuzz makes it.
option(HEAPREEL_SANITIZE "Build with ASan, UBSan and libFuzzer's coverage" OFF)
if(NOT HEAPREEL_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "HEAPREEL_SANITIZE needs clang, for libFuzzer")
endif()

# Compiling takes longer than the tests do, so nothing is optimised.
set(CMAKE_CXX_FLAGS_RELEASE "-O0 -gline-tables-only")
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set(sanitizer_options
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uninstrumented.txt
  -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uninstrumented.txt)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizer_options}>")
add_link_options("$<$<LINK_LANGUAGE:CXX>:-fsanitize=address,undefined>")
# An index past a string's or a vector's size, but within its capacity, is invisible to ASan.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Most of a file's time would go on the standard library's headers, so all targets share one precompiled header.
function(share_precompiled_header)
  file(CONFIGURE OUTPUT shared_header.cpp CONTENT "")
  add_library(shared_header OBJECT ${PROJECT_BINARY_DIR}/shared_header.cpp)
  target_precompile_headers(shared_header PRIVATE
    <algorithm> <array> <charconv> <chrono> <cmath> <filesystem> <fmt/format.h> <functional> <map> <memory> <optional>
    <set> <span> <string> <unordered_map> <unordered_set> <utility> <variant> <vector>)
  foreach(part base format protocol memory core_memory hotspot hotspot_core objects snapshot decoder analysis export
      report attach doctor commands classfile fuzzing)
    target_precompile_headers(heapreel_${part} REUSE_FROM shared_header)
  endforeach()
  foreach(program heapreel write_seeds parsers_fuzzer core_fuzzer objects_fuzzer recording_fuzzer classfile_fuzzer)
    target_precompile_headers(${program} REUSE_FROM shared_header)
  endforeach()
endfunction()
cmake_language(DEFER CALL share_precompiled_header)
