#pragma once

#include "analysis/state/state.h"
#include "protocol/trace_pattern.h"

namespace heapreel::analysis {

// What was traced, as of a recording's last epoch.
struct TraceSummary {
  struct Pattern {
    std::string text;
    bool is_condition = false;
    uint64_t since_ns = 0;
    bool has_matched = false;
    uint64_t skipped_marks = 0;
    std::vector<std::string> near_names;  // If it has not matched.
  };
  struct Untraced {
    std::string class_name;
    std::string method;  // Empty for the whole class.
    std::string signature;
    std::string reason;
  };

  std::vector<Pattern> patterns;
  std::vector<Untraced> untraced;
  uint64_t stores = 0;  // In the epochs that are kept.
  uint64_t lost_stores = 0;
};

TraceSummary summarize_trace(const format::Recording& recording);

// The patterns that name one field of a class that `last` has, as they were typed. It is a recording's last state.
std::vector<std::string> fields_traced_by_name(const State& last);

// Which fields were traced throughout one epoch.
class TraceCover {
 public:
  TraceCover(const format::Recording& recording, uint64_t epoch);

  bool is_empty() const { return patterns_.empty(); }
  // `type` is the class of the object, or for a static field its own.
  bool covers(const hotspot::ClassInfo& type, const hotspot::FieldInfo& field) const;
  bool covers(const hotspot::Object& owner, const hotspot::Slot& slot) const {
    return slot.field != nullptr && covers(slot.field->is_static() ? *slot.field->declarer : *owner.type, *slot.field);
  }

 private:
  std::vector<protocol::TracePattern> patterns_;
};

}  // namespace heapreel::analysis
