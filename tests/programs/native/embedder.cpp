// A host that links to a JVM rather than using the java launcher. Its argument is the class path.

#include <jni.h>

#include <cstdio>
#include <string>

int main(int /*argc*/, char** argv) {
  std::string class_path = std::string("-Djava.class.path=") + argv[1];
  JavaVMOption option{class_path.data(), nullptr};
  JavaVMInitArgs arguments{JNI_VERSION_1_8, 1, &option, JNI_FALSE};
  JavaVM* vm = nullptr;
  JNIEnv* env = nullptr;
  if (JNI_CreateJavaVM(&vm, reinterpret_cast<void**>(&env), &arguments) != JNI_OK) return 1;
  std::puts("created");
  if (env == nullptr) return 0;
  jclass reel = env->FindClass("heapreel/Reel");
  env->CallStaticVoidMethod(reel, env->GetStaticMethodID(reel, "mark", "(Ljava/lang/String;)V"),
                            env->NewStringUTF("embedded"));
  return vm->DestroyJavaVM();
}
