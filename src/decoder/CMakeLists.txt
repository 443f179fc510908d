sources_in(sources .)
add_library(heapreel_decoder STATIC ${sources})
# Only libunwind's remote half is linked: its local half would take over the unwinding of C++ exceptions.
find_library(UNWIND_REMOTE_LIBRARY unwind-generic HINTS ${unwind_LIBRARY_DIRS} REQUIRED)
target_include_directories(heapreel_decoder SYSTEM PRIVATE ${unwind_INCLUDE_DIRS})
target_link_libraries(heapreel_decoder
  PUBLIC heapreel_format
  PRIVATE PkgConfig::capstone PkgConfig::dw PkgConfig::elf ${UNWIND_REMOTE_LIBRARY}
)
