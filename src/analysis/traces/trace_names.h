#pragma once

#include <optional>

#include "analysis/objects/stack_frame.h"
#include "format/read/recording.h"
#include "format/trace_records.h"
#include "hotspot/value.h"

namespace heapreel::analysis {

// A bytecode with a probe.
struct TracedSite {
  format::StoreKind kind{};
  StackFrame frame;
  // The rest is not for an element.
  std::string field_class;  // The one that declares it.
  std::string field;
  hotspot::Type type{};
  uint32_t offset = 0;
  bool may_log_late = false;  // A store before super() is logged after it, and those of clone() once it returns.
};

struct TracedClass {
  format::TraceClass record;
  std::string name;
  std::vector<std::string> ancestors;

  bool extends(std::string_view class_name) const;
};

// What the traced stores of one epoch refer to. Every method may throw DamageError.
class TraceNames {
 public:
  TraceNames(const format::Recording& recording, uint64_t epoch);
  TraceNames(const TraceNames&) = delete;

  const std::unordered_map<uint32_t, TracedSite>& sites() const { return sites_; }
  const TracedSite& site(uint32_t number) const;
  const TracedClass& type(uint32_t id) const;

  struct Stack {
    std::vector<StackFrame> frames;
    format::StackStatus status{};
  };
  // From the site outwards. `key` is 0 for a store that got no stack, which has only its site.
  Stack stack(const TracedSite& site, uint64_t key) const;

 private:
  std::string records_;
  std::unordered_map<uint32_t, TracedSite> sites_;
  std::unordered_map<uint32_t, TracedClass> classes_;
  std::unordered_map<uint64_t, format::TraceStack> stacks_;
  mutable std::optional<FrameTable> frames_;
};

}  // namespace heapreel::analysis
