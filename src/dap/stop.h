#pragma once

#include "analysis/history/change_search.h"
#include "analysis/traces/epoch_trace.h"

namespace heapreel::dap {

using analysis::Direction;
using analysis::Instant;
using analysis::State;
using analysis::ValueView;
using SharedTimeline = std::shared_ptr<analysis::Timeline>;

// What is known of the instant of a store. Its addresses are those of the stop's state, and null where that lacks the
// object.
struct ShownStore {
  analysis::LoggedWrite writer;
  std::string name;        // Of the slot, as in "total".
  std::string owner_type;  // Empty if it is unknown.
  Address owner;
  Address slot;
  bool is_static = false;
  std::optional<ValueView> value;  // Nothing if it made a path lead nowhere.
  std::optional<ValueView> old;
};

// Where the debugger is.
struct Stop {
  Instant instant;
  std::shared_ptr<const State> state;  // The one that ends the instant's epoch.
  std::optional<ShownStore> store;
  std::string headline;            // Printable, as are the next two.
  std::string title;               // A shorter one, if there is one: an editor puts it beside the thread's name.
  std::vector<std::string> notes;  // What the user should know of it.
};

Stop stop_at_state(const SharedTimeline& timeline, uint64_t epoch);
// `current` is the state of the last stop, which often serves again.
Stop stop_at_store(const std::shared_ptr<const State>& current, const analysis::EpochTrace& trace,
                   const analysis::TracedStore& store);
// At its writer's store, or else at the state. `subject` is what to call the value.
Stop stop_at_change(const SharedTimeline& timeline, const analysis::FoundChange& change, const std::string& subject);

// As in "state 5 at 1.250s (mark loaded)". Printable.
std::string describe_state(const format::Recording& recording, uint64_t epoch);
// With the address that a referent has in the state, or none.
ValueView view_in(const State& state, const analysis::LoggedValue& logged);

}  // namespace heapreel::dap
