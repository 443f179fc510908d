// The native methods of Scenarios.java.

#include "scenarios.h"

#include <jni.h>
#include <semaphore.h>

#include <cerrno>
#include <sstream>
#include <vector>

namespace scenarios {
namespace {

struct Scenario {
  std::string group;
  Body body;
  Bytes bytes;
};

std::map<std::string, Scenario> registered;
sem_t cut_wanted;
sem_t cut_done;

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

std::string text_of(JNIEnv* env, jstring string) {
  const char* const characters = env->GetStringUTFChars(string, nullptr);
  std::string text = characters;
  env->ReleaseStringUTFChars(string, characters);
  return text;
}

}  // namespace

void cut() {
  sem_post(&cut_wanted);
  await(cut_done);
}

void add(const std::string& group, const std::string& names, const Body& body, Bytes bytes) {
  std::istringstream list(names);
  for (std::string name; list >> name;) registered[name] = {group, body, bytes};
}

void add_through_syscall(const std::map<std::string, long>& numbers) {
  for (const auto& [name, number] : numbers) {
    const Scenario& plain = registered.at(name);
    const auto body = [body = plain.body, number = number](Function call, char* array) {
      return body({call.address, number}, array);
    };
    registered["syscall/" + name] = {plain.group, body, plain.bytes};
  }
}

extern "C" {

JNIEXPORT jint JNI_OnLoad(JavaVM* /*vm*/, void* /*reserved*/) {
  sem_init(&cut_wanted, 0, 0);
  sem_init(&cut_done, 0, 0);
  add_kernel_writes();
  add_signal_games();
  add_tight_spots();
  return JNI_VERSION_1_6;
}

JNIEXPORT jobjectArray Java_Scenarios_select(JNIEnv* env, jclass /*owner*/, jstring name_or_group) {
  const std::string wanted = text_of(env, name_or_group);
  std::vector<std::string> names;
  for (const auto& [name, scenario] : registered) {
    if (name == wanted || scenario.group == wanted) names.push_back(name);
  }
  const auto count = static_cast<jsize>(names.size());
  jobjectArray array = env->NewObjectArray(count, env->GetObjectClass(name_or_group), nullptr);
  for (jsize index = 0; index < count; ++index) {
    env->SetObjectArrayElement(array, index, env->NewStringUTF(names[index].c_str()));
  }
  return array;
}

JNIEXPORT jint Java_Scenarios_play(JNIEnv* env, jclass /*owner*/, jstring java_name, jbyteArray array) {
  const std::string name = text_of(env, java_name);
  const std::string symbol = name.substr(0, name.find('/'));
  void* address = dlsym(RTLD_DEFAULT, symbol.c_str());
  // Newer glibc keeps the old stat family only under its versions.
  for (const char* version : {"GLIBC_2.2.5", "GLIBC_2.4"}) {
    if (address == nullptr) address = dlvsym(RTLD_DEFAULT, symbol.c_str(), version);
  }
  auto* const bytes = static_cast<char*>(env->GetPrimitiveArrayCritical(array, nullptr));
  const int result = registered.at(name).body({address}, bytes);
  const int error = errno;
  env->ReleasePrimitiveArrayCritical(array, bytes, 0);
  return result < 0 ? -error : result;
}

JNIEXPORT jboolean Java_Scenarios_isRepeatable(JNIEnv* env, jclass /*owner*/, jstring name) {
  return registered.at(text_of(env, name)).bytes == Bytes::kRepeat;
}

JNIEXPORT void Java_Scenarios_awaitRequestForCut(JNIEnv* /*env*/, jclass /*owner*/) {
  await(cut_wanted);
}

JNIEXPORT void Java_Scenarios_confirmCut(JNIEnv* /*env*/, jclass /*owner*/) {
  sem_post(&cut_done);
}
}

}  // namespace scenarios
