#pragma once

#include "hotspot/vm/vm.h"
#include "preload/rewriting/class_finder.h"
#include "preload/trace/site_table.h"
#include "preload/trace/trace_rules.h"

namespace heapreel::preload {

// Finds out, at a probe's first run, which field its bytecode stores to and whether that is traced.
class SiteResolver {
 public:
  SiteResolver(const hotspot::Vm& vm, const ClassFinder& finder, TraceRules& rules, SiteTable& sites)
      : vm_(vm), finder_(finder), rules_(rules), sites_(sites) {}

  // On the storing thread. `owner` is null for a static field. Returns the site's number in the Java side's table.
  int32_t resolve(JNIEnv* env, jobject owner, uint32_t number) const;

 private:
  jclass find_named_owner(JNIEnv* env, const SiteTable::Site& site) const;

  const hotspot::Vm& vm_;
  const ClassFinder& finder_;
  TraceRules& rules_;
  SiteTable& sites_;
};

}  // namespace heapreel::preload
