#include "analysis/objects/value_pairs.h"

#include <fmt/format.h>

#include "analysis/objects/value_view.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {
namespace {

// What the boxes and holders around it hold.
hotspot::Value innermost_value(const hotspot::ObjectReader& reader, hotspot::Value value) {
  for (int holders = 0; holders <= hotspot::kMaxHolderNesting; ++holders) {
    const auto object = value.is_reference() ? reader.object_at(value.address()) : std::nullopt;
    if (!object) break;
    if (const auto boxed = reader.unbox(*object)) return *boxed;
    const auto held = unwrap(reader, *object);
    if (!held) break;
    value = held->value.value_or(hotspot::Value{});
  }
  return value;
}

Literal literal_of_primitive(hotspot::Value value) {
  using Kind = Literal::Kind;
  if (value.type == hotspot::Type::kBoolean) return {Kind::kBoolean, value.bits != 0 ? 1.0L : 0.0L};
  const auto whole = static_cast<long double>(value.integer());
  if (value.type == hotspot::Type::kChar) return {Kind::kCharacter, whole, std::u16string(1, value.bits)};
  if (!value.is_floating()) return {Kind::kInteger, whole};
  // The digits are for a BigDecimal on the other side.
  const std::string digits = value.type == hotspot::Type::kFloat ? fmt::to_string(static_cast<float>(value.floating()))
                                                                 : fmt::to_string(value.floating());
  return {Kind::kFraction, value.floating(), {digits.begin(), digits.end()}};
}

std::optional<std::partial_ordering> compare_pair(const hotspot::ObjectReader& reader, hotspot::Value left,
                                                  hotspot::Value right) {
  left = innermost_value(reader, left);
  right = innermost_value(reader, right);
  const auto sameness = left == right ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  if (left == hotspot::Value{} || right == hotspot::Value{}) return sameness;
  // A literal would be rounded to a float, where Java widens the float.
  if (left.is_floating() && right.is_floating()) return left.floating() <=> right.floating();
  const auto of_left = literal_of(reader, left);
  const auto of_right = literal_of(reader, right);
  if (!of_left || !of_right)
    return left.is_reference() && right.is_reference() ? std::optional(sameness) : std::nullopt;
  if (left.is_reference() || !right.is_reference()) return compare(reader, left, *of_right);
  // A big number has more digits than a literal's number does.
  const auto reversed = compare(reader, right, *of_left);
  return reversed ? std::optional(0 <=> *reversed) : std::nullopt;
}

}  // namespace

PathComparison parse_path_comparison(std::string_view text) {
  PathComparison parsed = PathComparison::parse(text);
  if (!parsed.other) parsed.comparison = parse_comparison(text);
  return parsed;
}

std::optional<Literal> literal_of(const hotspot::ObjectReader& reader, hotspot::Value value) {
  using Kind = Literal::Kind;
  value = innermost_value(reader, value);
  if (!value.is_reference()) return literal_of_primitive(value);
  if (!value.address()) return Literal{};
  const auto object = reader.object_at(value.address());
  if (!object) return std::nullopt;
  const auto name = reader.enum_name(*object);
  auto units = reader.string_units(name.value_or(*object));
  if (!units) units = builder_units(reader, *object, SIZE_MAX);
  if (units) return Literal{name ? Kind::kName : Kind::kString, 0, std::move(*units)};
  const auto plain = plain_value(reader, *object);
  if (!plain) return std::nullopt;
  const bool is_number = plain->form == hotspot::PlainValue::Form::kNumber;
  return Literal{is_number ? Kind::kFraction : Kind::kString,
                 is_number ? std::strtold(plain->text.c_str(), nullptr) : 0,
                 {plain->text.begin(), plain->text.end()}};
}

bool PairTest::holds(const State& state, hotspot::Value value, std::optional<hotspot::Value> other) {
  const hotspot::ObjectReader& reader = state.objects();
  const auto order = other ? compare_pair(reader, value, *other) : compare(reader, value, comparison_.literal);
  const hotspot::Value inside = innermost_value(reader, value);
  const bool has_null = inside == hotspot::Value{} || (other && innermost_value(reader, *other) == hotspot::Value{});
  const auto complain = [&](const char* verb) {
    return fmt::format("{} is of type {}, which {} with {}", comparison_.path.text, brief_view(state, value).type, verb,
                       other ? "a value of type " + brief_view(state, *other).type : "that value");
  };
  // Null and NaN are neither less nor greater, but a Duration is one of the two, and "no" would be a guess.
  const bool is_for_nan =
      other ? !innermost_value(reader, *other).is_reference() : comparison_.literal.kind != Literal::Kind::kString;
  if (order == std::partial_ordering::unordered && comparison_.if_less != comparison_.if_greater && !has_null &&
      inside.is_reference() && !is_for_nan) {
    throw Error(complain("only == and != can compare"));
  }
  if (!order && complaint_.empty()) complaint_ = complain("cannot be compared");
  ever_compared_ |= order && !has_null;
  return order && comparison_.is_satisfied_by(*order);
}

void PairTest::require_comparable() const {
  if (!ever_compared_ && !complaint_.empty()) throw Error(complaint_);
}

}  // namespace heapreel::analysis
