#pragma once

// What every kind of history takes from its states.

#include "analysis/history/history_entry.h"

namespace heapreel::analysis {

// The evidence that a value changed between the two states, or nothing if it is the same or only moved.
std::optional<Evidence> change_between(const State& before, const State& now, const Identity& identity,
                                       hotspot::Value earlier, hotspot::Value later);

// With the state's epoch and time, and no value.
HistoryEntry entry_at(const State& state, HistoryEntry::Event event, Evidence evidence);

// For a history that follows only a slot. What can change in place, such as an atomic, is shown as the object that it
// is.
ValueView slot_view(const State& state, hotspot::Value value, const hotspot::Slot& slot);

}  // namespace heapreel::analysis
