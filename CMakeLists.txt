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

# The build tree has the shape of an installed one, so the tool finds its library the same way in both.
set(HEAPREEL_BIN_DIR bin)
set(HEAPREEL_LIB_DIR lib/heapreel)
set(HEAPREEL_SHARE_DIR share/heapreel)

add_subdirectory(src/format)
add_subdirectory(src/memory)
add_subdirectory(src/hotspot)
add_subdirectory(src/decoder)
add_subdirectory(src/analysis)
add_subdirectory(src/report)
add_subdirectory(src/cli)
add_subdirectory(java)

option(HEAPREEL_BUILD_TESTS "Build the tests" ON)
if(HEAPREEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
