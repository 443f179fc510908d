#pragma once

#include <unordered_set>

#include "analysis/history/changed_elements.h"
#include "analysis/history/history_steps.h"
#include "analysis/history/traced_path.h"
#include "analysis/history/watch_advice.h"
#include "analysis/history/watch_replay.h"

namespace heapreel::analysis {

// The history of one path, from the evidence of the watches, the trace and the states.
class PathSteps final : public HistorySteps {
 public:
  // Borrows both. `first_epoch` is as for PathTracker.
  PathSteps(const State& anchor, const protocol::WatchPath& subject, uint64_t first_epoch = 0);

  bool advance() override;
  uint64_t epoch() const override { return tracker_.now.state->epoch(); }
  std::span<const UnwatchedSpan> unwatched() const override { return replay_.spans(); }
  const HistoryEntry* next_store() override;
  void visit_state_changes(EntryVisitor visit) override;

  const PathTracker& tracker() const { return tracker_; }
  const WatchReplay& replay() const { return replay_; }
  // As next_store(), but a store that first makes the path lead somewhere keeps its writer.
  const HistoryEntry* next_logged();
  // Of that entry. Null if the path now leads nowhere.
  const ValueSummary* logged_value() const { return last_was_traced_ ? traced_head_->value : replay_.value(); }
  // What the state that ends the epoch shows of a slot.
  HistoryEntry state_entry(HistoryEntry::Event event, uint64_t key);
  // The path's own value, where that is a whole object.
  HistoryEntry whole_entry(HistoryEntry::Event event);
  // If the tracker says that the value has changed in place.
  HistoryEntry in_place_entry();

 private:
  const HistoryEntry* next_watched();
  const TracedPath::Item* next_traced();
  // Whether it is the very first of its slot.
  bool note_sight(const HistoryEntry& entry);
  void advise(HistoryEntry& entry, FunctionRef<std::string()> find_path, std::optional<uint64_t> key = {}) const;
  std::string path_to_contents();
  void compare_states(EntryVisitor visit);
  void visit_changed_elements(const ElementRun& run, uint64_t first_key, uint64_t key_step, EntryVisitor visit);
  void visit_changed_fields(EntryVisitor visit);
  void visit_change(uint64_t key, EntryVisitor visit);
  void visit_change(uint64_t key, std::optional<hotspot::Value> earlier, std::optional<hotspot::Value> later,
                    EntryVisitor visit);

  const protocol::WatchPath& subject_;
  PathTracker tracker_;
  WatchReplay replay_;
  TracedPath traced_;
  // The next of each log, or the one that was last given.
  const HistoryEntry* watched_head_ = nullptr;
  const TracedPath::Item* traced_head_ = nullptr;
  bool has_heads_ = false;
  bool last_was_traced_ = false;
  WatchAdvice advice_;
  ChangedElements changed_elements_;
  std::unordered_set<std::string> seen_;  // By HistoryEntry::field.
  HistoryEntry amended_;
};

}  // namespace heapreel::analysis
