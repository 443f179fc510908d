#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "classfile/class_file.h"
#include "format/trace_records.h"
#include "preload/marks/mark_conditions.h"

namespace heapreel::preload {

// A class as far as patterns care. Names are as the VM has them.
struct ClassOutline {
  std::string_view name;
  std::string_view super_name;
  std::vector<std::string> fields;
};

// Which fields are traced, given the patterns and the classes seen so far. A field is traced on every instance of the
// class that declares it, also if a pattern named it through a subclass. For any thread.
class TraceRules {
 public:
  // `condition` is set if the pattern is only there for it. False if it is there already.
  bool add(const protocol::TracePattern& pattern, const Condition* condition, uint64_t since_ns);
  // For another recording.
  void forget_patterns();
  void note_class(ClassOutline outline);
  // Whether classes that were loaded already may need more probes since the last call.
  bool take_rescan_request() { return wants_rescan_.exchange(false); }
  bool wants_rescan() const { return wants_rescan_; }

  bool takes_elements_in(std::string_view class_name);
  // Whether a pattern names the class, or a subclass that may inherit traced fields through it.
  bool takes_copies_in(std::string_view class_name);
  // No class may be loaded to find out, so this errs towards yes.
  bool may_take(const classfile::FieldReference& field);

  struct Verdict {
    bool is_traced = false;
    std::vector<const Condition*> conditions;
  };
  Verdict judge(std::string_view declaring_class, std::string_view field);

  // Of the patterns alone.
  void write_status(format::RecordSink& sink);
  bool has_matched(const Condition& condition);
  // One line for each pattern that has matched nothing.
  void complain_of_unmatched();

 private:
  struct Rule {
    protocol::TracePattern pattern;  // In the VM's encoding.
    std::string typed;
    const Condition* condition = nullptr;
    uint64_t since_ns = 0;
    bool has_matched = false;
    bool may_be_class = false;
  };
  // A rule that a subclass handed up, for its field or for all.
  struct Inherited {
    size_t rule = 0;
    bool is_whole = false;
    bool operator==(const Inherited&) const = default;
  };
  struct Known {
    std::string super_name;
    std::vector<std::string> fields;
  };

  // From here on, classes are named with dots.
  void apply(size_t rule, const std::string& class_name);
  void hand_up(Inherited claim, std::string class_name, bool is_new);
  bool takes(size_t rule, const std::string& class_name, std::string_view field) const;

  std::mutex mutex_;
  std::vector<Rule> rules_;
  std::unordered_map<std::string, Known> classes_;
  std::unordered_map<std::string, std::vector<Inherited>> inherited_;
  bool reaches_jdk_ = false;
  std::atomic<bool> wants_rescan_ = false;
};

}  // namespace heapreel::preload
