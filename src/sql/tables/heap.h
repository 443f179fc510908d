#pragma once

#include <list>
#include <set>

#include "analysis/state/state.h"

namespace heapreel::sql {

// A state, with what the tables have worked out about it.
class OpenState {
 public:
  explicit OpenState(std::unique_ptr<analysis::State> state) : state_(std::move(state)) {}

  const analysis::State& state() const { return *state_; }

  // What `make` gave at the first call with this owner and key. It lasts as long as the state.
  template <class Memo, class Make>
  Memo& memo(const void* owner, const std::string& key, const Make& make) {
    std::shared_ptr<void>& kept = memos_[{owner, key}];
    if (!kept) kept = std::make_shared<Memo>(make());
    return *static_cast<Memo*>(kept.get());
  }

 private:
  std::unique_ptr<analysis::State> state_;
  std::map<std::pair<const void*, std::string>, std::shared_ptr<void>> memos_;
};

// What queries read: STATE, and the other states of its recording. A core has the one epoch 0.
class Heap {
 public:
  explicit Heap(std::unique_ptr<analysis::State> anchor);

  const analysis::State& anchor() const { return anchor_->state(); }
  uint64_t first_epoch() const;
  uint64_t last_epoch() const;
  // The states that were used last stay open.
  std::shared_ptr<OpenState> open(uint64_t epoch);
  // Throws Error for a core, which has no `what`.
  analysis::Timeline& require_recording(const std::string& what) const;

  // STATE's classes, and then each other table of the recording, newest first, until `visit` gives false.
  void for_each_class_table(FunctionRef<bool(const hotspot::ClassTable&)> visit) const;

  // What a statement has met that its user should hear of.
  struct Remarks {
    std::set<std::string> warnings;
    std::map<std::string, std::string> dead_ends;  // By a path's names: why it first led nowhere.
    std::set<std::string> successes;               // The names of the paths that have led somewhere.
    std::set<std::string> without_epoch;           // The functions that were left to read STATE.
    bool ranges_over_states = false;
    bool gave_plain_address = false;  // In a column that compares it as text.
  };
  Remarks& remarks() { return remarks_; }
  void warn(const std::string& warning);

 private:
  std::shared_ptr<OpenState> anchor_;
  std::list<std::shared_ptr<OpenState>> recent_;  // Newest first.
  size_t most_open_;
  Remarks remarks_;
};

}  // namespace heapreel::sql
