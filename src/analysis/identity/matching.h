#pragma once

#include "analysis/identity/counterpart.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

// Pairs the reachable objects of two states with nothing known about moves. docs/reference/states-and-paths.md gives
// the rules. Takes 13 bytes an object in each state.
class Matching {
 public:
  Matching(const State& before, const State& after, bool same_process);

  Counterpart forward(Address in_before) const { return counterpart(before_, after_, in_before); }
  Counterpart backward(Address in_after) const { return counterpart(after_, before_, in_after); }

 private:
  friend class Matcher;
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Side {
    explicit Side(const State& state);
    uint32_t index_of(Address address) const;
    bool is_free(Address address) const { return reachable.contains(address) && !paired.contains(address); }

    const hotspot::AddressBitmap& reachable;
    hotspot::AddressBitmap values;  // The strings and boxes among them.
    hotspot::AddressBitmap paired;
    uint64_t bytes = 0;
    std::vector<Address> objects;    // In order.
    std::vector<uint32_t> partners;  // Indexes into the other side.
    std::vector<Evidence> evidence;
  };

  static Counterpart counterpart(const Side& from, const Side& to, Address address);

  Side before_;
  Side after_;
};

// The mirror in `to` of a class of `from` that cannot be unloaded, given that both states are of one process. Else
// null.
Address permanent_mirror(const State& from, const hotspot::ClassTable::Entry& type, const State& to);

}  // namespace heapreel::analysis
