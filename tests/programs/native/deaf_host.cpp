// Blocks all signals, loads a JVM, and has a thread that the JVM never meets write to a critical array.
// Usage: test_deaf_host LIBJVM HEAPREEL_JAR early|late|waiting
// The thread starts before the JVM is loaded, or after. A waiting one starts before, and sits in sigwait.

#include <dlfcn.h>
#include <jni.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <semaphore>
#include <string>
#include <thread>

int main(int /*count*/, char** arguments) {
  const std::string mode = arguments[3];
  sigset_t mask;
  sigfillset(&mask);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);

  char* bytes = nullptr;
  std::binary_semaphore started(0);
  std::binary_semaphore ready(0);
  std::thread writer;
  const auto start_writer = [&] {
    writer = std::thread([&] {
      started.release();
      if (int signal = 0; mode == "waiting") sigwait(&mask, &signal);
      ready.acquire();
      bytes[50'000] = 1;
      pthread_sigmask(SIG_BLOCK, nullptr, &mask);
      std::printf("blocked: %d\n", sigismember(&mask, SIGSEGV));
    });
    started.acquire();
  };
  if (mode != "late") start_writer();
  auto* const create =
      reinterpret_cast<decltype(&JNI_CreateJavaVM)>(dlsym(dlopen(arguments[1], RTLD_NOW), "JNI_CreateJavaVM"));
  if (mode == "late") start_writer();

  std::string class_path = std::string("-Djava.class.path=") + arguments[2];
  JavaVMOption option{class_path.data(), nullptr};
  JavaVMInitArgs settings{JNI_VERSION_1_8, 1, &option, JNI_FALSE};
  JavaVM* vm = nullptr;
  JNIEnv* env = nullptr;
  if (create(&vm, reinterpret_cast<void**>(&env), &settings) != JNI_OK) return 1;
  jbyteArray array = env->NewByteArray(100'000);
  jclass reel = env->FindClass("heapreel/Reel");
  env->CallStaticVoidMethod(reel, env->GetStaticMethodID(reel, "mark", "(Ljava/lang/String;)V"),
                            env->NewStringUTF("m"));
  bytes = static_cast<char*>(env->GetPrimitiveArrayCritical(array, nullptr));
  pthread_kill(writer.native_handle(), SIGUSR1);
  ready.release();
  writer.join();
  env->ReleasePrimitiveArrayCritical(array, bytes, 0);
  // This hangs unless every thread answers the signal that the recorder shares with glibc.
  return setuid(getuid()) != 0 ? 1 : vm->DestroyJavaVM();
}
