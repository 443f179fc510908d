#pragma once

#include <set>
#include <unordered_set>

#include "analysis/pollution/static_scope.h"
#include "hotspot/objects/address_bitmap.h"

namespace heapreel::analysis {

// Tells which parts of the static state cannot have changed from one state to the next, by the pages that did. So a
// test costs what it touched, and the whole is read again only after a collection.
class DisturbedObjects {
 public:
  explicit DisturbedObjects(StaticScope& scope) : scope_(scope) {}

  // Spans must come in order of time.
  void compare(const State& before, const State& after);

  // Whether the object was there in both states, and neither it nor anything that it leads to has changed.
  bool is_untouched(Address object) const { return known_ && known_->contains(object) && !disturbed_.contains(object); }

 private:
  using Edge = std::pair<Address, Address>;  // To an object, and from which.

  void start_at(const State& state);
  void absorb(const State& state, std::vector<Address> changed);
  std::vector<Address> changed_between(const State& from, const State& to) const;
  void explore(const State& state, std::vector<Address> waiting, FunctionRef<void(Edge)> add_edge);

  StaticScope& scope_;
  std::optional<uint64_t> epoch_;  // Of the state that is known.
  std::optional<hotspot::AddressBitmap> known_;
  // Edges are never taken away, which can only make an object seem disturbed.
  std::vector<Edge> first_edges_;  // Sorted.
  std::set<Edge> later_edges_;
  std::unordered_map<Address, Address> reaching_into_;  // From a page to the object that lies across its start.
  std::set<Address> thread_locals_;                     // Their values lie elsewhere.
  std::unordered_set<Address> disturbed_;
};

}  // namespace heapreel::analysis
