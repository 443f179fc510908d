#pragma once

#include "analysis/history/value_summary.h"
#include "analysis/history/watch_cover.h"

namespace heapreel::analysis {

// Turns what the watches logged in an epoch into the entries of a history, and notices what they missed.
class WatchReplay {
 public:
  // Borrows all three.
  WatchReplay(const format::Recording& recording, const protocol::WatchPath& subject, const PathTracker& tracker);

  // Call it when the tracker has moved to an epoch.
  void start();
  // When the watches could miss a store in it, in order of time.
  const std::vector<UnwatchedSpan>& spans() const { return spans_; }
  // Its entries, oldest first, and then null. One lasts until the next call.
  const HistoryEntry* next();
  // That entry's value. Null if the path now leads nowhere.
  const ValueSummary* value() const { return value_ ? &*value_ : nullptr; }

  // The rest is for when the entries have run out.

  // The path of the watch that is on a slot, or an empty one.
  std::string watch_of(uint64_t key) const;
  // Whether the slot's value is known from a watch, so that comparing the two states would only repeat or mislead.
  bool speaks_for(uint64_t key) const;
  // The slots with changes whose keys are at least `first`, in order.
  std::vector<uint64_t> keys_from(uint64_t first) const;
  // For a slot that it speaks for: how the state that ends the epoch differs from what the watch saw last.
  std::optional<HistoryEntry::Event> unrecorded_change(uint64_t key) const;
  // Why a change to such a slot has no writer.
  const char* excuse() const;

 private:
  struct SiteEntry {
    HistoryEntry entry;
    bool needs_proof = true;  // Its line is not yet known, or depends on the element or the value.
  };

  std::optional<ValueSummary> last_known(uint64_t key) const;
  std::optional<HistoryEntry::Event> event_between(const std::optional<ValueSummary>& earlier,
                                                   const std::optional<ValueSummary>& later) const;
  ValueView view(const ValueSummary& summary, uint64_t key) const;
  void fill(HistoryEntry& entry, const format::WatchedChange& change, uint64_t key,
            const std::optional<ValueSummary>& value) const;
  HistoryEntry& entry_of_site(const format::WatchedChange& change);
  const HistoryEntry* sighting(const format::WatchedChange& change, uint64_t key);
  const HistoryEntry* store(const format::WatchedChange& change, uint64_t key);

  const PathTracker& tracker_;
  WatchLog log_;
  WatchCover cover_;
  std::vector<UnwatchedSpan> spans_;
  std::optional<WatchLog::Cursor> cursor_;
  const format::WatchedChange* change_ = nullptr;  // Set while its store is yet to be given.
  uint64_t key_ = 0;
  std::optional<ValueSummary> before_;
  std::optional<ValueSummary> after_;
  std::optional<ValueSummary> value_;
  HistoryEntry sighting_;
  std::unordered_map<uint64_t, std::optional<ValueSummary>> known_;  // For the slots that had a change in this epoch.
  // By site, watch and kind. Decoding a stack costs far more than a change, and few sites make most changes.
  std::map<std::tuple<uint64_t, uint32_t, format::ChangeKind>, SiteEntry> entries_;
};

}  // namespace heapreel::analysis
