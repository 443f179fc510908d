#pragma once

#include "analysis/history/history_entry.h"
#include "analysis/history/value_summary.h"
#include "analysis/writes/write_log.h"
#include "format/watch_records.h"

namespace heapreel::analysis {

// As they were typed after --watch. Some may be ranges, which parse_history_path() accepts.
std::vector<std::string> watched_paths(const format::Recording& recording);

// What came of one watch, over all the epochs that the recording holds.
struct WatchSummary {
  std::string path;
  bool resolved = false;
  uint64_t stores = 0;
  uint64_t gaps = 0;
  std::string reason;  // Why it never resolved, or else for its first gap.
};

std::vector<WatchSummary> summarize_watches(const format::Recording& recording);

// The records of a recording's watches, one epoch at a time. Every method may throw DamageError.
class WatchLog {
 public:
  // A span in which nothing changed about a watch: not its arming, and not the object that it is on.
  struct Stint {
    format::WatchStatus status;
    uint64_t end_ns = 0;

    bool is(format::Arming arming) const { return status.arming == arming; }
  };

  struct Watch {
    std::string text;
    protocol::WatchPath target;
    std::vector<Stint> stints;    // They cover the loaded epoch, so there is at least one.
    uint64_t latest_ns = 0;       // Of its last record.
    bool is_yet_to_come = false;  // It was added after the loaded epoch.
  };

  // The loaded epoch's changes in the order in which they took effect. It borrows the log, until the next load().
  class Cursor {
   public:
    explicit Cursor(const WatchLog& log)
        : decoder_(log.records_), epoch_(log.epoch_), statuses_seen_(log.watches_.size()) {}

    // Null at the end.
    const format::WatchedChange* next();
    // The index of that change's stint in its watch.
    size_t stint() const { return statuses_seen_[change_.watch] - 1; }
    // When that change was made.
    Instant instant() const {
      return {epoch_, change_.collections, change_.time_ns, Instant::kWatchLane, changes_seen_};
    }

   private:
    format::Decoder decoder_;
    uint64_t epoch_;
    uint64_t changes_seen_ = 0;
    std::vector<size_t> statuses_seen_;
    format::WatchedChange change_;
  };

  explicit WatchLog(const format::Recording& recording);

  void load(uint64_t epoch);
  std::span<const Watch> watches() const { return watches_; }

  // In the order in which they took effect, each with the index of its watch's stint. Stops when `visit` gives false.
  void for_each_change(FunctionRef<bool(const format::WatchedChange&, size_t)> visit) const;
  // The thread, instruction and stack of a store or a redirect.
  LoggedWrite site_of(const format::WatchedChange& change);

 private:
  Watch& checked_watch(uint32_t index);
  void add_status(format::WatchStatus status);
  void add_change(const format::WatchedChange& change);

  const format::Recording& recording_;
  std::vector<Watch> watches_;
  WriteLog writes_;
  uint64_t epoch_ = 0;
  std::string records_;
  std::optional<StreamCode> code_;
  std::unordered_map<uint64_t, format::AnyRecord> sites_;  // They point into `records_`.
};

// For the entry of the cursor's change, a store or a redirect.
HistoryEntry::Logged logged_change(const WatchLog::Cursor& cursor, const format::WatchedChange& change,
                                   const std::optional<ValueSummary>& before, const std::optional<ValueSummary>& after);

// Where the first `steps` steps of a watch's path lead in a state, from the very class that the recorder chose.
std::optional<Destination> follow_watch(const State& state, const WatchLog::Watch& watch, const WatchLog::Stint& stint,
                                        size_t steps = SIZE_MAX);

}  // namespace heapreel::analysis
