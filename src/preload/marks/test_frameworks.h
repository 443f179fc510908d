#pragma once

// Where JUnit and TestNG begin and end a test, with its set-up and tear-down, and how they name it.

#include <jni.h>

#include <mutex>

#include "classfile/hooks.h"
#include "preload/marks/hook_site.h"

namespace heapreel::preload {

// The name has slashes.
bool runs_tests(std::string_view class_name);
std::vector<classfile::Hook> test_hooks(std::string_view class_name, const classfile::Member& method, uint32_t rule);

// Whether a test could change what the class's static fields hold, going by their types.
bool has_changeable_statics(const classfile::ClassFile& file);

// The tests that have begun and not ended. For any thread.
class RunningTests {
 public:
  // The mark to cut for one of test_hooks(), or an empty text.
  std::string note(JNIEnv* env, HookEvent event, jobject subject);
  bool is_empty();

 private:
  struct Test {
    HookEvent start;
    pid_t thread;
    std::string name;
  };

  std::string begin(Test test);
  std::string end(const Test& test);

  std::mutex mutex_;
  std::vector<Test> tests_;
};

}  // namespace heapreel::preload
