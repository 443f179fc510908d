#include "hotspot/literal_order.h"

namespace heapreel::hotspot {

using protocol::Literal;

std::optional<std::partial_ordering> compare_primitive(Value value, const Literal& literal) {
  const bool comparable = value.type == Type::kBoolean
                              ? literal.kind == Literal::Kind::kBoolean
                              : literal.kind == Literal::Kind::kInteger || literal.kind == Literal::Kind::kFraction ||
                                    literal.kind == Literal::Kind::kCharacter;
  if (!comparable) return std::nullopt;
  // Rounded as Java rounds it, so that a float that prints as 0.1 equals 0.1.
  if (value.type == Type::kFloat) return value.floating() <=> static_cast<double>(static_cast<float>(literal.number));
  if (value.type == Type::kDouble) return value.floating() <=> static_cast<double>(literal.number);
  return static_cast<long double>(value.integer()) <=> literal.number;
}

std::optional<std::partial_ordering> compare_noted(const format::WatchedValue& value, const Literal& literal) {
  using Kind = Literal::Kind;
  const auto type = static_cast<Type>(value.type);
  if (type != Type::kReference) return compare_primitive({type, value.bits}, literal);
  if (literal.kind == Kind::kNull || value.bits == 0) {
    const bool both = literal.kind == Kind::kNull && value.bits == 0;
    return both ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }
  if (value.boxed_type != 0) return compare_primitive({static_cast<Type>(value.boxed_type), value.boxed_bits}, literal);
  const bool textual =
      literal.kind == Kind::kString || literal.kind == (value.is_enum ? Kind::kName : Kind::kCharacter);
  if (!textual || !(value.is_enum || value.class_name == "java/lang/String")) return std::nullopt;

  const size_t noted = value.text.size() / sizeof(char16_t);
  for (size_t at = 0; at < std::min(noted, literal.units.size()); ++at) {
    const auto unit = format::item_at<char16_t>(value.text, at);
    if (unit != literal.units[at]) return unit <=> literal.units[at];
  }
  if (noted < std::min<size_t>(value.length, literal.units.size())) return std::nullopt;
  return value.length <=> literal.units.size();
}

}  // namespace heapreel::hotspot
