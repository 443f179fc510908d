find_package(Catch2 REQUIRED)
include(Catch)

# The Java programs that the tests record. Java 8 bytecode runs on every JDK under test.
file(GLOB programs CONFIGURE_DEPENDS programs/java/*.java)
set(CMAKE_JAVA_COMPILE_FLAGS -source 8 -target 8 -g -encoding UTF-8 -XDignore.symbol.file -Xlint:-options -Werror)
add_jar(test_programs SOURCES ${programs} INCLUDE_JARS heapreel_jar)

add_library(test_natives SHARED programs/native/natives.cpp programs/native/doomed_natives.cpp programs/native/jni_roots.cpp
  programs/native/shop_natives.cpp programs/native/watch_natives.cpp)
target_link_libraries(test_natives PRIVATE jni_headers Threads::Threads)
target_compile_options(test_natives PRIVATE -g)

add_library(test_scenarios SHARED programs/native/scenarios.cpp programs/native/kernel_writes.cpp programs/native/signal_games.cpp programs/native/housemate.cpp)
target_link_libraries(test_scenarios PRIVATE jni_headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(test_scenarios PRIVATE -O0)
add_library(test_hurry SHARED programs/native/hurry.cpp)
add_executable(test_deaf_host programs/native/deaf_host.cpp)
target_link_libraries(test_deaf_host PRIVATE jni_headers Threads::Threads ${CMAKE_DL_LIBS})

add_executable(test_embedder programs/native/embedder.cpp)
target_link_libraries(test_embedder PRIVATE jni_headers ${HEAPREEL_BUILD_JDK}/lib/server/libjvm.so)
add_library(test_foreign_jvm SHARED programs/native/foreign_jvm.cpp)
target_link_libraries(test_foreign_jvm PRIVATE jni_headers)
target_link_options(test_foreign_jvm PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/programs/native/foreign_jvm.map)
set_target_properties(test_foreign_jvm PROPERTIES OUTPUT_NAME jvm LIBRARY_OUTPUT_DIRECTORY foreign)

add_executable(test_counter programs/native/counter.c)
target_compile_options(test_counter PRIVATE -O0)
target_link_options(test_counter PRIVATE -Wl,--build-id=sha1)

# The folders mirror those of src. A *_unit_test.cpp starts no JVM, so it can run under the sanitizers too.
if(HEAPREEL_SANITIZE)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_unit_test.cpp)
else()
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
endif()
sources_in(support support)
add_executable(heapreel_tests ${support} ${tests})
compile_by_folder(heapreel_tests)
target_include_directories(heapreel_tests PRIVATE .)
target_link_libraries(heapreel_tests PRIVATE heapreel_classfile heapreel_dap heapreel_recorder_parts heapreel_report heapreel_snapshot Catch2::Catch2WithMain nlohmann_json::nlohmann_json)
target_precompile_headers(heapreel_tests PRIVATE support/catch.h <nlohmann/json.hpp> <filesystem>)
# Tests spend their time in other processes, so optimising them would only slow the build.
target_compile_options(heapreel_tests PRIVATE -O0)
target_compile_definitions(heapreel_tests PRIVATE
  HEAPREEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  HEAPREEL_BUILD_DIR="${PROJECT_BINARY_DIR}"
  HEAPREEL_BUILD_JDK="${HEAPREEL_BUILD_JDK}")
# This test copies, unwinds and names its own stack.
set_source_files_properties(decoder/native_stacks_unit_test.cpp PROPERTIES
  COMPILE_OPTIONS "-O1;-g;-fomit-frame-pointer;-fno-sanitize=address" SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(heapreel_tests heapreel test_counter)
add_subdirectory(fuzz)
if(HEAPREEL_SANITIZE)
  catch_discover_tests(heapreel_tests PROPERTIES TIMEOUT 900)
  # What follows is for the tests that run a JVM.
  return()
endif()
add_dependencies(heapreel_tests heapreel_preload test_programs test_natives test_embedder test_foreign_jvm)
add_dependencies(heapreel_tests test_scenarios test_hurry test_deaf_host test_dap_client heapreel_vsix)
# scripts/test --quick leaves out what has the label "slow".
catch_discover_tests(heapreel_tests TEST_SPEC ~[slow] PROPERTIES TIMEOUT 900)
catch_discover_tests(heapreel_tests TEST_SPEC [slow] PROPERTIES TIMEOUT 900 LABELS slow)
include(preload/checks.cmake OPTIONAL)

add_test(NAME "the stored recordings open whole, and answer as their release did"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/recordings/check ${PROJECT_BINARY_DIR})

add_test(NAME "no store of a generated program gets a wrong line"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/writers/check-lines ${PROJECT_BINARY_DIR} --programs 3)
set_tests_properties("no store of a generated program gets a wrong line" PROPERTIES LABELS slow)

# Without libseccomp, the tests that need this say that they were skipped.
pkg_check_modules(seccomp IMPORTED_TARGET libseccomp)
if(seccomp_FOUND)
  add_executable(test_refuse programs/native/refuse.c)
  target_link_libraries(test_refuse PRIVATE PkgConfig::seccomp)
  add_dependencies(heapreel_tests test_refuse)
endif()
add_dependencies(heapreel_tests heapreel_manual)
add_library(test_crash_in_cut SHARED programs/native/crash_in_cut.cpp)
add_dependencies(heapreel_tests test_crash_in_cut)

add_library(test_impostor SHARED programs/native/impostor.cpp)
target_link_libraries(test_impostor PRIVATE jni_headers ${CMAKE_DL_LIBS})
add_dependencies(heapreel_tests test_impostor)
add_library(test_mishaps SHARED programs/native/mishaps.cpp)
target_link_libraries(test_mishaps PRIVATE ${CMAKE_DL_LIBS})
add_library(test_squatter SHARED programs/native/squatter.cpp)
target_link_libraries(test_squatter PRIVATE jni_headers)
add_library(test_moved_tags SHARED programs/native/moved_tags.cpp)
target_link_libraries(test_moved_tags PRIVATE jni_headers)
add_dependencies(heapreel_tests test_mishaps test_squatter test_moved_tags)

add_library(test_rival_sampler SHARED programs/native/rival_sampler.cpp)
target_link_libraries(test_rival_sampler PRIVATE jni_headers)
add_dependencies(heapreel_tests test_rival_sampler)

# Its imports are bound at load and made read-only, as libjvm's are.
add_library(test_veteran SHARED programs/native/veteran.cpp)
target_link_libraries(test_veteran PRIVATE jni_headers ${CMAKE_DL_LIBS})
target_link_options(test_veteran PRIVATE LINKER:-z,now,-z,relro)
add_library(test_mmap_wrapper SHARED programs/native/mmap_wrapper.cpp)
target_link_libraries(test_mmap_wrapper PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(heapreel_tests test_veteran test_mmap_wrapper)

add_test(NAME "no store of code that was compiled before an attach gets a wrong line"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/writers/check-lines ${PROJECT_BINARY_DIR} --attach --tiers C1,C2 --rounds 1)
add_test(NAME "a busy H2 is attached to and stopped again and again, by a tool that is often killed"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/attach/check-service --build ${PROJECT_BINARY_DIR} --rounds 16)
set_tests_properties("no store of code that was compiled before an attach gets a wrong line"
  "a busy H2 is attached to and stopped again and again, by a tool that is often killed" PROPERTIES LABELS slow)

add_library(test_drop_killer SHARED programs/native/drop_killer.cpp)
add_dependencies(heapreel_tests test_drop_killer)

add_test(NAME "every traced store of four threads is in the history of its own object"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/traces/check-orders ${PROJECT_BINARY_DIR} --orders 10000 --stores 100000 --interval 50ms)
set_tests_properties("every traced store of four threads is in the history of its own object" PROPERTIES LABELS slow)
