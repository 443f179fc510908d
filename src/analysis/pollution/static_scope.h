#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

// What counts as static state that a test can leave changed. One serves all the states of a recording.
class StaticScope {
 public:
  enum class Inside : uint8_t {
    kOpen,
    kPrivate,  // What happens within one such object is the JDK's business. Another in its place is compared with it.
    kSealed,   // Only which object it is counts: a thread, a stream, a loader.
  };

  // With `takes_all`, so do the caches of the JDK and of the test tools.
  explicit StaticScope(bool takes_all) : takes_all_(takes_all) {}

  bool takes_all() const { return takes_all_; }
  bool takes_statics_of(const State& state, const hotspot::ClassTable::Entry& type);
  Inside inside(const hotspot::ClassInfo& type) { return verdict_on(type).inside; }
  // Whether a change of this field from one value to the other is worth looking at.
  bool takes(const hotspot::FieldInfo& field, hotspot::Value before, hotspot::Value after);

 private:
  struct Verdict {
    Inside inside{};
    bool is_in_jdk = false;
    std::optional<bool> takes_statics;
  };

  Verdict& verdict_on(const hotspot::ClassInfo& type);

  bool takes_all_;
  // By name, as a ClassInfo may be freed and its place used again.
  std::unordered_map<std::string, Verdict> verdicts_;
};

}  // namespace heapreel::analysis
