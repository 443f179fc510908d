#pragma once

#include "hotspot/vm/vm.h"
#include "preload/trace/site_table.h"
#include "preload/trace/trace_rules.h"

namespace heapreel::preload {

// Object.clone() fills every field of its copy. A call of it counts as one store to each traced field, so it gets a
// site for each, and for each class that it copies.
class CopySites {
 public:
  // As the probe reads them. A site of 0 ends a list.
  struct Field {
    int32_t site = 0;
    int32_t size = 0;  // 0 for a reference.
  };

  CopySites(const hotspot::Vm& vm, TraceRules& rules, SiteTable& sites) : vm_(vm), rules_(rules), sites_(sites) {}

  // On the copying thread. The list lasts as long as the process.
  const Field* fields_of(JNIEnv* env, jobject copy, uint32_t call);

 private:
  struct Plan {
    jweak type = nullptr;
    std::vector<Field> fields;
    const Plan* next = nullptr;
  };

  std::vector<Field> plan(JNIEnv* env, jclass type, uint32_t call);
  bool reaches_object_clone(JNIEnv* env, jclass type, std::string_view caller) const;

  const hotspot::Vm& vm_;
  TraceRules& rules_;
  SiteTable& sites_;
  // Never held over a JNI call, in which a thread can be suspended.
  std::mutex mutex_;
  std::deque<Plan> plans_;
  std::unordered_map<uint32_t, const Plan*> newest_of_call_;
};

}  // namespace heapreel::preload
