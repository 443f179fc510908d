#include "preload/rewriting/java_calls.h"

#include <algorithm>

#include "base/utf16.h"

namespace heapreel::preload {
namespace {

constexpr jint kMostLocalReferences = 256;

}  // namespace

JavaCalls::JavaCalls(JNIEnv* env) : env_(env), has_frame_(env->PushLocalFrame(kMostLocalReferences) == JNI_OK) {
  env->ExceptionClear();
}

JavaCalls::~JavaCalls() {
  if (has_frame_) env_->PopLocalFrame(nullptr);
}

bool JavaCalls::succeeded() const {
  if (env_->ExceptionCheck() == JNI_FALSE) return true;
  env_->ExceptionClear();
  return false;
}

jobject JavaCalls::field(jobject object, const char* name, const char* type) const {
  jfieldID found = object == nullptr ? nullptr : env_->GetFieldID(env_->GetObjectClass(object), name, type);
  return succeeded() && found != nullptr ? env_->GetObjectField(object, found) : nullptr;
}

jmethodID JavaCalls::method(jobject object, const char* name, const std::string& type) const {
  jmethodID found =
      object == nullptr ? nullptr : env_->GetMethodID(env_->GetObjectClass(object), name, ("()" + type).c_str());
  return succeeded() ? found : nullptr;
}

jobject JavaCalls::call(jobject object, const char* name, const std::string& type) const {
  jmethodID found = method(object, name, type);
  jobject result = found == nullptr ? nullptr : env_->CallObjectMethod(object, found);
  return succeeded() ? result : nullptr;
}

bool JavaCalls::ask(jobject object, const char* name) const {
  jmethodID found = method(object, name, "Z");
  const bool answer = found != nullptr && env_->CallBooleanMethod(object, found) == JNI_TRUE;
  return succeeded() && answer;
}

std::string JavaCalls::text(jobject object, const char* name) const {
  jobject string = call(object, name, "Ljava/lang/String;");
  return string == nullptr ? "" : text_of(env_, static_cast<jstring>(string));
}

std::string text_of(JNIEnv* env, jstring string) {
  constexpr jsize kMaxLength = 1024;
  std::u16string units(std::min(env->GetStringLength(string), kMaxLength), u'\0');
  env->GetStringRegion(string, 0, static_cast<jsize>(units.size()), reinterpret_cast<jchar*>(units.data()));
  std::string text(units.size() * 3 + 4, '\0');
  text.resize(to_utf8(units, text).size());
  return text;
}

}  // namespace heapreel::preload
