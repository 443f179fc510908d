#pragma once

#include "base/wake.h"
#include "hotspot/vm/vm.h"
#include "preload/rewriting/class_rewriter.h"
#include "preload/trace/site_table.h"
#include "preload/trace/trace_rules.h"

namespace heapreel::preload {

// Gives probes to classes as they load, and to those that are loaded already. It must live as long as the process.
class Instrumenter final : ClassRewriter::Editor {
 public:
  // Defines the probe's class with these native methods. `wake` is posted when a rescan is wanted. Throws Error.
  Instrumenter(JNIEnv* env, const hotspot::Vm& vm, std::span<const JNINativeMethod> natives, const ClassFinder& finder,
               TraceRules& rules, SiteTable& sites, Wake& wake);

  // On the recorder's thread, once `natives` can be called. Throws Error.
  void start(JNIEnv* env) { rewriter_.start(env); }
  // On that thread. Rewrites the loaded classes that the rules take in. Says whether there were any.
  bool rescan(JNIEnv* env);
  // Inside a safepoint, after that.
  void note_running_methods();
  // On that thread. Takes the probes out of all classes, until the next rescan.
  void withdraw(JNIEnv* env);

 private:
  std::string rewrite(JNIEnv* env, jobject loader, std::string_view name, std::string_view bytes) override;
  void note_failure(std::string_view class_name, const std::string& reason) override;
  void note_loaded_class(JNIEnv* env, const ClassRewriter::LoadedClass& loaded);
  bool needs_probes(const ClassRewriter::LoadedClass& loaded);

  const hotspot::Vm& vm_;
  TraceRules& rules_;
  SiteTable& sites_;
  Wake& wake_;
  ClassRewriter rewriter_;
  bool knows_loaded_classes_ = false;
};

}  // namespace heapreel::preload
