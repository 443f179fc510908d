#pragma once

#include "analysis/history/value_summary.h"
#include "analysis/history/watch_log.h"
#include "analysis/writes/traced_write.h"
#include "analysis/writes/write_targets.h"
#include "sql/tables/heap.h"

namespace heapreel::sql {

// One epoch's stores from all three logs: the traced ones, then the watched ones, then the first touches. A store that
// several logs saw comes once, from the first of them.
class EpochStores {
 public:
  enum class Source : uint8_t { kTrace, kWatch, kFirstTouch };

  // An object, by its address in a state if one has it, and else at a count of collections.
  struct Place {
    bool is_in_state = false;
    uint64_t time = 0;  // That state's epoch, or that count.
    Address address;    // Null if the object is unknown.

    auto operator<=>(const Place&) const = default;
  };

  // Borrows all. `targets` serves one epoch after another.
  EpochStores(Heap& heap, analysis::WriteTargets& targets, uint64_t epoch);
  EpochStores(const EpochStores&) = delete;

  // False at the end. The rest is about the store that this moved to, and is worked out only when asked for.
  bool next();
  Source source() const { return source_; }
  uint64_t time_ns() const;
  std::string_view thread() const;
  const analysis::LoggedWrite& write();
  const std::optional<analysis::WriteTarget>& target();
  // Empty if it is unknown.
  std::string field();
  Place owner();
  // Nothing where the log does not tell.
  std::optional<analysis::ValueSummary> value();
  std::optional<analysis::ValueSummary> old_value();

 private:
  // The slot, the count of collections, the thread, and the bits that were stored.
  using Key = std::tuple<Address, uint32_t, uint32_t, uint64_t>;
  struct Sighting {
    Address slot;
    uint64_t time_ns = 0;
    uint32_t watch = 0;
  };

  bool next_traced();
  bool next_watched();
  bool next_touch();
  Key key_of(const format::WatchedChange& change);
  analysis::LoggedWrite& watched_site(const format::WatchedChange& change);
  void note_logged(Address slot, uint32_t collections, uint32_t thread_id, hotspot::Value value);
  std::optional<analysis::ValueSummary> touched_value(format::Bytes bytes);
  std::optional<analysis::ValueSummary> summary_of_bits(hotspot::Value value, uint32_t collections) const;
  analysis::ValueSummary with_contents(analysis::ValueSummary summary) const;

  Heap& heap_;
  analysis::Timeline& timeline_;
  analysis::WriteTargets& targets_;
  uint64_t epoch_;
  Source source_ = Source::kTrace;

  analysis::StoreFilter filter_;
  std::optional<analysis::EpochTrace> trace_;
  std::optional<analysis::StoreMerge> merge_;
  const analysis::TracedStore* traced_ = nullptr;

  analysis::WatchLog watches_;
  std::optional<analysis::WatchLog::Cursor> cursor_;
  const format::WatchedChange* watched_ = nullptr;
  Sighting last_watched_;
  std::unordered_map<uint64_t, analysis::LoggedWrite> sites_;
  std::map<Key, uint64_t> also_traced_;  // For each watched store, how many like it the trace has given.

  std::vector<analysis::LoggedWrite> touches_;
  std::unordered_multimap<Address, size_t> touches_by_slot_;  // Those that no other log has given yet.
  std::vector<bool> is_given_;
  size_t touches_passed_ = 0;

  std::optional<analysis::LoggedWrite> write_;
  std::optional<analysis::WriteTarget> traced_target_;
  bool is_identified_ = false;
};

}  // namespace heapreel::sql
