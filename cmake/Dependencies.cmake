# scripts/setup installs all of these on Debian and Ubuntu.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# Before glibc 2.34 it is a library of its own.
link_libraries(Threads::Threads)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(unwind REQUIRED IMPORTED_TARGET libunwind-generic)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.34)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)

# libheapreel.so may need nothing but glibc at run time: zstd is linked statically and xxHash is compiled in.
find_library(ZSTD_STATIC_LIBRARY libzstd.a REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

find_package(Java REQUIRED COMPONENTS Development)
include(UseJava)
file(REAL_PATH "${Java_JAVAC_EXECUTABLE}" javac_path)
cmake_path(GET javac_path PARENT_PATH jdk_bin)
cmake_path(GET jdk_bin PARENT_PATH HEAPREEL_BUILD_JDK)
add_library(jni_headers INTERFACE)
target_include_directories(jni_headers SYSTEM INTERFACE
  "${HEAPREEL_BUILD_JDK}/include" "${HEAPREEL_BUILD_JDK}/include/linux")
