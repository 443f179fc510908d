#pragma once

// The search for paths that are likely to hold between states too, and in another run. It goes by one state alone.

#include <unordered_set>

#include "analysis/graph/static_paths.h"

namespace heapreel::analysis {

// The slots from a static field to an object. None for a class.
using LinkChain = std::vector<OwnedSlot>;

// The firmest chain to each wanted object that has one and is not too far, by the object's address. No chain goes
// through a slot in `avoided`.
std::unordered_map<Address, LinkChain> find_firm_chains(const State& state, const std::unordered_set<Address>& wanted,
                                                        const std::unordered_set<Address>& avoided);

// A PATH's steps after its class, with lists and maps by subscript. Nothing if the slots end among a map's insides.
std::optional<std::string> spell_steps(const hotspot::ObjectReader& reader, std::span<const OwnedSlot> slots);

// The slot that holds the value, if the object is an entry of a map that takes subscripts.
std::optional<hotspot::Slot> value_slot_of_entry(const hotspot::Object& object);

}  // namespace heapreel::analysis
