#pragma once

// How one value of a state compares with another.

#include "analysis/objects/path.h"

namespace heapreel::analysis {

using protocol::PathComparison;

// As parse_comparison(), but the right side may be a path.
PathComparison parse_path_comparison(std::string_view text);

// The literal that compares as this value does. Nothing for an object that stands for no value.
std::optional<Literal> literal_of(const hotspot::ObjectReader& reader, hotspot::Value value);

// Tries values against a comparison, and remembers whether any could be compared.
class PairTest {
 public:
  // Borrows the comparison.
  explicit PairTest(const Comparison& comparison) : comparison_(comparison) {}

  // Against `other`, or without one against the literal. Objects that stand for no value are equal if they are one.
  bool holds(const State& state, hotspot::Value value, std::optional<hotspot::Value> other);
  // Throws Error if there were values, and none could be compared.
  void require_comparable() const;

 private:
  const Comparison& comparison_;
  bool ever_compared_ = false;
  std::string complaint_;
};

}  // namespace heapreel::analysis
