#pragma once

#include "analysis/history/value_summary.h"
#include "analysis/identity/identity.h"
#include "analysis/writes/first_touch_attributor.h"

namespace heapreel::analysis {

struct HistoryEntry {
  enum class Event : uint8_t {
    kFirstSeen,  // The path leads somewhere, and did not before.
    kChanged,    // Or a watched store wrote the value that was there.
    kGone,       // The reverse of kFirstSeen; Attribution::reason says why.
  };

  // How it is known.
  enum class Source : uint8_t {
    kState,      // The state that ends the epoch shows it.
    kStore,      // A watch trapped a store to the slot.
    kLinkStore,  // A watch trapped a store to a link on the way.
    kSighting,   // A watch found the value there.
  };

  Event event{};
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  bool after_gap = false;  // Part of the epoch went unrecorded.
  bool at_safepoint = true;
  ValueView value;
  std::string field;  // In the history of a whole object or a range: the field or element that changed.
  Address owner;      // The object that holds the value. Like the value's address, it is as of `time_ns`.
  // The weakest evidence that this entry rests on: that the object is the one asked about, or that a reference changed.
  Evidence evidence = Evidence::kExact;
  Attribution attribution;
  Source source = Source::kState;
  std::optional<ValueView> old_value;  // For a trapped store.
  std::string watch;                   // The watched path that covers the value, if there is one.
  std::string path_to_watch;  // If none does and the writer is unknown: what to give --watch, if anything will do.
};

// A time in which a watch that a history rests on could miss stores.
struct UnwatchedSpan {
  std::string watch;
  uint64_t first_epoch = 0;
  uint64_t last_epoch = 0;
  uint64_t begin_ns = 0;
  uint64_t end_ns = 0;
  std::string reason;
};

using EntryVisitor = FunctionRef<void(const HistoryEntry&)>;
// A span comes before the entries that follow its start. One that lasts comes in a piece for each epoch.
using SpanVisitor = FunctionRef<void(const UnwatchedSpan&)>;

// Each change in what a path leads to, oldest first, and each store to it that a watch trapped. A bare address or class
// gives the changes to all its fields. An address names the object that is there in `anchor`, which must be part of a
// recording. Throws Error if the path never leads anywhere.
void history(const State& anchor, const protocol::WatchPath& subject, EntryVisitor visit, SpanVisitor unwatched);

// Any path, or a range as --watch takes it. Throws Error.
protocol::WatchPath parse_history_path(std::string_view text);

// The first state or watched store with which the comparison holds. `unwatched` gets the spans that begin before it.
// Throws Error if the comparison can never be made.
std::optional<HistoryEntry> first_holding(const State& anchor, const Comparison& comparison, SpanVisitor unwatched);

}  // namespace heapreel::analysis
