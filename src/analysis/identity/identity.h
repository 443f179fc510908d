#pragma once

#include "analysis/identity/counterpart.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

class Matching;

// Follows objects from one state to another and back: exactly where one recording holds both states and saw the moves,
// else by matching the two graphs. That is done once, on first need, and covers reachable objects only.
class Identity {
 public:
  enum class Relation : uint8_t {
    kSameProcess,
    kUnmoved,       // Of one process, with no collection in between.
    kOtherProcess,  // Equal hashes, ids and addresses mean nothing.
  };

  // Borrows the states. If one recording holds both, they may be in either order.
  Identity(const State& before, const State& after, Relation relation = Relation::kSameProcess);
  ~Identity();

  Counterpart forward(Address in_before) const { return follow(before_, after_, in_before); }
  Counterpart backward(Address in_after) const { return follow(after_, before_, in_after); }

  // The same without reading the objects, which may be far from what is cached. So it can name a dead object's place.
  Address expected_after(Address in_before) const;
  Address expected_before(Address in_after) const;
  // As forward(), but only by what the recorder saw.
  Whereabouts recorded_after(Address in_before) const { return locate(before_, after_, in_before); }

 private:
  const Matching& matching() const;
  Counterpart follow(const State& from, const State& to, Address address) const;
  Whereabouts locate(const State& from, const State& to, Address address) const;

  const State& before_;
  const State& after_;
  bool same_process_;
  bool recorded_;  // Whether `epochs_` tells all that happened in between.
  mutable std::optional<std::vector<std::shared_ptr<const Relocations>>> epochs_;
  mutable bool loses_objects_ = false;
  mutable std::unique_ptr<Matching> matching_;
};

// Whether both are states of one recorded run.
bool same_run(const State& one, const State& other);

}  // namespace heapreel::analysis
