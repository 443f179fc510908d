#pragma once

#include "analysis/graph/rerun.h"
#include "analysis/identity/identity.h"
#include "analysis/objects/value_view.h"
#include "analysis/traces/instant.h"
#include "analysis/writes/attribution.h"

namespace heapreel::analysis {

// One change in a history.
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
    kTrace,      // A probe logged a store to the slot, or found a value there that no logged store explains.
  };

  // What there is to say of how the value came about.
  enum class Cause : uint8_t {
    kWritten,     // The writer stored it.
    kRedirected,  // The writer changed a link on the way.
    kFirstSeen,   // These three have no writer, and Attribution::reason says why.
    kGone,
    kUnknown,
  };

  // The owner, in the history of a field of every instance.
  struct Instance {
    std::string class_name;
    Address address;  // In the state of `epoch`. Null if it is in no state.
    uint64_t epoch = 0;
    std::string path;  // From a static field in that state, if one was sought and found.
  };

  // The store or the sighting, as its log has it. Addresses are as of the instant.
  struct Logged {
    Instant instant;
    Address owner;
    uint64_t offset = 0;  // Of the slot, in the owner.
    hotspot::Value value;
    hotspot::Value old;
    bool changes_nothing = false;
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
  std::optional<ValueView> old_value;  // For a trapped or traced store.
  bool order_uncertain = false;  // Another thread's traced store to the slot was too close to tell which came last.
  bool link_uncertain = false;   // For a traced store: the path led to its object for only a part of the epoch.
  std::string watch;             // The watched path that covers the value, if there is one.
  Rerun rerun;                   // If there is no writer. It always has options where the cause is kUnknown.
  std::optional<Instance> instance;
  std::optional<Logged> logged;  // Nothing for what only the states show.

  Cause cause() const {
    if (attribution.writer) return source == Source::kLinkStore ? Cause::kRedirected : Cause::kWritten;
    if (event == Event::kChanged) return Cause::kUnknown;
    return event == Event::kGone ? Cause::kGone : Cause::kFirstSeen;
  }
};

}  // namespace heapreel::analysis
