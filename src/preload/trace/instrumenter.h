#pragma once

#include <jvmti.h>
#include <semaphore.h>

#include "hotspot/vm/vm.h"
#include "preload/trace/class_finder.h"
#include "preload/trace/site_table.h"
#include "preload/trace/trace_rules.h"

namespace heapreel::preload {

// Gives probes to classes as they load, and to those that are loaded already. It must live as long as the process.
class Instrumenter {
 public:
  // Defines the probe's class with these native methods. `wake` is posted when a rescan is wanted. Throws Error.
  Instrumenter(JNIEnv* env, const hotspot::Vm& vm, std::span<const JNINativeMethod> natives, const ClassFinder& finder,
               TraceRules& rules, SiteTable& sites, sem_t& wake);

  // On the recorder's thread, once `natives` can be called. Throws Error.
  void start(JNIEnv* env);
  // On that thread. Rewrites the loaded classes that the rules take in, all at once, since each batch makes the VM
  // discard compiled code. Says whether there were any.
  bool rescan(JNIEnv* env);
  // Inside a safepoint, after that.
  void note_running_methods();

 private:
  void initialise_probe(JNIEnv* env);
  std::string rewrite(JNIEnv* env, jobject loader, std::string_view bytes);
  std::string name_of(jclass type) const;
  void note_loaded_class(JNIEnv* env, jclass type, const std::string& name);
  bool needs_probes(jclass type, const std::string& name);

  const hotspot::Vm& vm_;
  const std::vector<JNINativeMethod> natives_;
  const ClassFinder& finder_;
  TraceRules& rules_;
  SiteTable& sites_;
  sem_t& wake_;
  jvmtiEnv* jvmti_ = nullptr;
  bool knows_loaded_classes_ = false;
};

}  // namespace heapreel::preload
