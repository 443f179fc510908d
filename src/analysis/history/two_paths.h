#pragma once

// `when` with a path on each side. A log tells what one slot held and not what another did at that instant, so the two
// are compared in states.

#include "analysis/history/first_holding.h"
#include "analysis/objects/value_pairs.h"

namespace heapreel::analysis {

// The comparison with a literal, if the right side is one or is a constant, such as Status.SHIPPED or Limits.MAX. That
// can be tested at every logged store, too.
std::optional<Comparison> with_literal(const State& anchor, const PathComparison& condition);

// As first_holding() and each_first_holding(). The left side may be a field of every reachable instance, and the right
// side then another field of the same instance.
FirstHolding first_holding_of_two(const State& anchor, const Comparison& comparison, const Path& other);
HistoryEnd each_first_holding_of_two(const State& anchor, const Comparison& comparison, const Path& other,
                                     HistoryVisitor visit);

}  // namespace heapreel::analysis
