#pragma once

#include "analysis/history/gaps.h"
#include "analysis/history/path_tracker.h"
#include "analysis/history/watch_log.h"

namespace heapreel::analysis {

// Which watches speak for the slots of a history, epoch by epoch. A watch on the same path, however spelled, does so
// at all times. Any other does so only in those stints in which it provably was on the slots' owner.
class WatchCover {
 public:
  // Borrows all three.
  WatchCover(const protocol::WatchPath& subject, const PathTracker& tracker, const WatchLog& log);

  // Call it when the tracker and the log have moved to an epoch.
  void update();

  // The slot that a change is to, unless it is none or another watch speaks for it.
  std::optional<uint64_t> key_of(const format::WatchedChange& change, size_t stint);
  // The watch on the slot's own path, or the one that key_of() has taken a change from in this epoch.
  const WatchLog::Watch* watch_of(uint64_t key) const;
  // When the watches that have had to do with the slots could miss a store in this epoch, in order of time.
  std::vector<UnwatchedSpan> spans() const;

 private:
  struct Relation {
    bool same_path = false;
    bool leads = false;        // It is on the same path, and the first such watch for some slot.
    bool met = false;          // It is on another path, and has been on one of the slots.
    std::vector<bool> proven;  // By stint: it was on the owner.
  };

  int64_t shift_of(const WatchLog::Watch& watch) const;
  bool has_same_path(const WatchLog::Watch& watch, bool so_far) const;
  void assign_slots();
  bool is_on_slots(const Sighting& sighting, const WatchLog::Watch& watch, const WatchLog::Stint& stint) const;
  bool kept_owner() const;
  void prove_by_states(const WatchLog::Watch& watch, Relation& relation) const;
  void prove_by_moves();
  void prove_other_paths();

  const protocol::WatchPath& subject_;
  const PathTracker& tracker_;
  const WatchLog& log_;
  std::vector<Relation> relations_;
  std::unordered_map<uint64_t, uint32_t> on_path_;  // From a slot to its watch.
  std::unordered_map<uint64_t, uint32_t> on_slot_;  // The same for other paths, in this epoch.
};

}  // namespace heapreel::analysis
