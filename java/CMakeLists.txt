set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -g -Xlint:all,-options -Werror)
add_jar(heapreel_jar SOURCES heapreel/Reel.java OUTPUT_NAME heapreel OUTPUT_DIR ${PROJECT_BINARY_DIR}/${HEAPREEL_SHARE_DIR})
install_jar(heapreel_jar DESTINATION ${HEAPREEL_SHARE_DIR})
