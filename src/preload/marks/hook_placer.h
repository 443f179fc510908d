#pragma once

#include <map>
#include <mutex>

#include "base/nearest_names.h"
#include "classfile/hooks.h"
#include "preload/marks/mark_rules.h"
#include "preload/rewriting/class_rewriter.h"

namespace heapreel::preload {

// Puts the hooks that the rules ask for in classes. JVMTI's own events for exceptions and calls would slow all code. It
// must live as long as the process.
class HookPlacer final : ClassRewriter::Editor {
 public:
  using Native = void JNICALL(JNIEnv*, jclass, jobject subject, jint site);

  // On the recorder's thread, as is the next. Throws Error.
  HookPlacer(JNIEnv* env, uint32_t jdk_major, const MarkRules& rules, Native* on_hook);
  // For rules that have just been added.
  void rewrite_loaded(JNIEnv* env, const std::vector<MarkRule*>& rules);
  // Takes the hooks out of the program's code, or puts them back. That for uncaught exceptions costs nothing, and
  // stays.
  void set_withdrawn(JNIEnv* env, bool is_withdrawn);

  // At the exit: names the rules that have found no place.
  void complain_of_unmatched(JNIEnv* env);

 private:
  std::string rewrite(JNIEnv* env, jobject loader, std::string_view name, std::string_view bytes) override;
  void note_failure(std::string_view class_name, const std::string& reason) override;
  void note_methods(const MarkRule& rule, const classfile::ClassFile& file);

  const MarkRules& rules_;
  ClassFinder finder_;
  ClassRewriter rewriter_;
  std::atomic<bool> is_withdrawn_ = false;
  std::mutex mutex_;
  std::map<const MarkRule*, NearestNames> near_methods_;
};

}  // namespace heapreel::preload
