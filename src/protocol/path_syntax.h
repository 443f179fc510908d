#pragma once

// PATH operands and the comparisons of `when`, as typed. docs/reference/states-and-paths.md has the grammar.

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

namespace heapreel::protocol {

// An index, a map's key, or the right side of a comparison.
struct Literal {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kFraction, kCharacter, kString, kName };
  Kind kind = Kind::kNull;
  long double number = 0;  // Holds every long exactly. Also set for booleans and characters.
  std::u16string units;    // Of a string, or of a name such as an enum constant's.

  // What hashCode() gives for each class of key that it may stand for. None if only a search will do.
  std::vector<int32_t> hash_codes() const;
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

// What --watch takes: a path from a static field, whose last index may be a range such as [0..9].
struct WatchPath {
  static constexpr size_t kMaxLength = 1024;
  static constexpr uint32_t kMaxElements = 1 << 16;

  Path path;  // For a range, to its first element.
  uint32_t elements = 1;

  // Throws Error.
  static WatchPath parse(std::string_view text);
};

struct Comparison {
  Path path;
  // Which orderings of the value against the literal make it hold.
  bool if_less = false;
  bool if_equal = false;
  bool if_greater = false;
  Literal literal;

  // As in Java, null and NaN differ from everything, and are neither less nor greater.
  bool is_satisfied_by(std::partial_ordering order) const {
    return std::is_lt(order)   ? if_less
           : std::is_gt(order) ? if_greater
           : std::is_eq(order) ? if_equal
                               : if_less && if_greater;
  }

  // Throws Error.
  static Comparison parse(std::string_view text);
};

// A comparison whose right side may be a path too. Only the tool can test those.
struct PathComparison {
  Comparison comparison;
  // It stands for the comparison's literal. A bare name is never a path, but an enum constant.
  std::optional<Path> other;

  // Throws Error.
  static PathComparison parse(std::string_view text);
};

// Whether `typed` is the class's name, perhaps without its package, or with a dot before a nested class.
bool names_class(std::string_view typed, std::string_view class_name);

}  // namespace heapreel::protocol
