#pragma once

// PATH operands and the comparisons of `when`, as typed. docs/objects.md has the grammar.

#include <optional>
#include <string>
#include <vector>

#include "format/address.h"

namespace heapreel::analysis {

// An index, a map's key, or the right side of a comparison.
struct Literal {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kFraction, kCharacter, kString, kName };
  Kind kind = Kind::kNull;
  long double number = 0;  // Holds every long exactly. Also set for booleans and characters.
  std::u16string units;    // Of a string, or of a name such as an enum constant's.
};

struct PathStep {
  std::string field;  // Empty for an index.
  Literal index;
  size_t start = 0;  // In Path::text.
};

struct Path {
  std::string text;
  std::optional<Address> address;
  // Without an address, the leading fields spell a class's name. How many do depends on the classes loaded.
  std::vector<PathStep> steps;

  // Throws Error.
  static Path parse(std::string_view text);
  // The text that leads up to a step.
  std::string before(size_t step) const { return step < steps.size() ? text.substr(0, steps[step].start) : text; }
};

struct Comparison {
  Path path;
  // Which orderings of the value against the literal make it hold.
  bool if_less = false;
  bool if_equal = false;
  bool if_greater = false;
  Literal literal;

  // Throws Error.
  static Comparison parse(std::string_view text);
};

}  // namespace heapreel::analysis
