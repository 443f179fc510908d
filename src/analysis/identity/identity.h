#pragma once

#include "analysis/identity/counterpart.h"
#include "analysis/state/state.h"

namespace heapreel::analysis {

class Matching;

// Follows objects from one state to another and back: exactly where one recording holds both states and saw the moves,
// else by matching the two graphs. That is done once, on first need, and covers reachable objects only.
class Identity {
 public:
  enum class Movement : uint8_t {
    kPossible,
    kNone,  // The caller knows that no collection ran between the states.
  };

  // Borrows the states. If one recording holds both, they may be in either order.
  Identity(const State& before, const State& after, Movement movement = Movement::kPossible);
  ~Identity();

  Counterpart forward(Address in_before) const { return follow(before_, after_, in_before); }
  Counterpart backward(Address in_after) const { return follow(after_, before_, in_after); }

 private:
  Counterpart follow(const State& from, const State& to, Address address) const;
  Whereabouts locate(const State& from, const State& to, Address address) const;

  const State& before_;
  const State& after_;
  bool recorded_;  // Whether `epochs_` tells all that happened in between.
  mutable std::optional<std::vector<std::shared_ptr<const Relocations>>> epochs_;
  mutable bool loses_objects_ = false;
  mutable std::unique_ptr<Matching> matching_;
};

}  // namespace heapreel::analysis
