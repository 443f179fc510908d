cmake_minimum_required(VERSION 3.22)
project(heapreel VERSION 0.1.0 LANGUAGES C CXX ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Records are built with designated initialisers that leave the other members at their defaults.
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_compile_definitions(HEAPREEL_VERSION="${PROJECT_VERSION}")
include_directories(src)

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)

# The build tree has the shape of an installed one, so the tool finds its library the same way in both.
set(HEAPREEL_BIN_DIR bin)
set(HEAPREEL_LIB_DIR lib/heapreel)
set(HEAPREEL_SHARE_DIR share/heapreel)
# Only the tarball has this. It is apart from the library's folder, which may be put on a program's library path.
set(HEAPREEL_BUNDLE_DIR lib/heapreel/bundled)

add_subdirectory(src/format)
add_subdirectory(src/memory)
add_subdirectory(src/hotspot)
add_subdirectory(src/hotspot/objects)
add_subdirectory(src/snapshot)
add_subdirectory(src/preload)
add_subdirectory(src/decoder)
add_subdirectory(src/hotspot/core)
add_subdirectory(src/analysis)
add_subdirectory(src/doctor)
add_subdirectory(web)
add_subdirectory(src/report)
add_subdirectory(src/cli)
add_subdirectory(java)
include(cmake/Packages.cmake)

# Most of a file's time goes on headers, so the tool's own libraries compile in batches. The sanitized build compiles
# each file alone, which shows a missing include.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Files of the tool in one unit; 1 suits editing")
if(NOT HEAPREEL_SANITIZE)
  foreach(part core_memory hotspot_core objects decoder analysis doctor report commands)
    set_target_properties(heapreel_${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${CMAKE_UNITY_BUILD_BATCH_SIZE})
  endforeach()
endif()

option(HEAPREEL_BUILD_TESTS "Build the tests" ON)
if(HEAPREEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
