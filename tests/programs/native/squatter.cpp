// The native method of Squatter.java.

#include <fcntl.h>
#include <jni.h>
#include <unistd.h>

#include <filesystem>
#include <string>

// As a daemon does that closes all descriptors, but sparing those that the JVM needs to go on.
extern "C" JNIEXPORT jint JNICALL Java_Squatter_evict(JNIEnv* /*env*/, jclass /*owner*/, jboolean reuse) {
  jint evicted = 0;
  for (int number = 3; number < 64; ++number) {
    std::error_code closed;
    const std::string target = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(number), closed);
    if (target.find(".reel") == std::string::npos && !target.starts_with("/memfd:")) continue;
    ++evicted;
    const int own = open(".", O_RDONLY | O_DIRECTORY);
    if (reuse == JNI_TRUE) {
      dup2(own, number);
    } else {
      close(number);
    }
    close(own);
  }
  return evicted;
}
