#pragma once

#include <jni.h>

#include <string>

namespace heapreel::preload {

// Uses objects of classes that are known only by name, inside a native method. A null object, a missing member and an
// exception all give null, false or an empty text, and leave nothing pending. Its references end with it.
class JavaCalls {
 public:
  explicit JavaCalls(JNIEnv* env);
  JavaCalls(const JavaCalls&) = delete;
  ~JavaCalls();

  // Types are signatures, as in "Ljava/lang/Throwable;". Methods take no arguments.
  jobject field(jobject object, const char* name, const char* type) const;
  jobject call(jobject object, const char* name, const std::string& type) const;
  bool ask(jobject object, const char* name) const;
  // As UTF-8, cut at 1,024 characters.
  std::string text(jobject object, const char* name) const;

 private:
  jmethodID method(jobject object, const char* name, const std::string& type) const;
  bool succeeded() const;

  JNIEnv* env_;
  bool has_frame_;
};

// As UTF-8, cut at 1,024 characters.
std::string text_of(JNIEnv* env, jstring string);

}  // namespace heapreel::preload
