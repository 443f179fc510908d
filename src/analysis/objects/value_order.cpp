#include "analysis/objects/value_order.h"

#include "hotspot/objects/plain_order.h"

namespace heapreel::analysis {
namespace {

using hotspot::ObjectReader;
using hotspot::Value;
using protocol::Literal;
using MaybeOrder = std::optional<std::partial_ordering>;

MaybeOrder compare_simple(const ObjectReader& reader, Value value, const Literal& literal) {
  using enum Literal::Kind;
  if (!value.is_reference()) return compare_primitive(value, literal);
  if (literal.kind == kNull || !value.address()) {
    const bool both = literal.kind == kNull && !value.address();
    return both ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }
  auto object = reader.object_at(value.address());
  if (const auto boxed = object ? reader.unbox(*object) : std::nullopt) return compare_primitive(*boxed, literal);
  const bool is_enum = object && object->type->kind == hotspot::ClassKind::kEnum;
  if (literal.kind == kInteger && !is_enum && literal.number == value.bits) return std::partial_ordering::equivalent;
  if (is_enum) object = reader.enum_name(*object);
  const bool textual = literal.kind == kString || literal.kind == (is_enum ? kName : kCharacter);
  const auto units = object && textual ? reader.string_units(*object, literal.units.size() + 1) : std::nullopt;
  if (!units) return std::nullopt;
  return *units <=> literal.units;
}

MaybeOrder compare_contents(const ObjectReader& reader, Value value, const Literal& literal, bool with_mutable,
                            int holders) {
  const MaybeOrder simple = compare_simple(reader, value, literal);
  const auto object = value.is_reference() ? reader.object_at(value.address()) : std::nullopt;
  if (!object || literal.kind == Literal::Kind::kNull) return simple;
  if (const auto held = unwrap(reader, *object); held && (with_mutable || !held->is_mutable)) {
    if (held->value && !held->value->is_reference()) return compare_primitive(*held->value, literal);
    if (simple || holders == hotspot::kMaxHolderNesting) return simple;
    return compare_contents(reader, held->value.value_or(Value{}), literal, with_mutable, holders + 1);
  }
  const auto plain = plain_value(reader, *object, 0);
  if (!plain || (plain->is_mutable && !with_mutable)) return simple;
  if (const MaybeOrder order = compare_plain(*plain, literal)) return order;
  const bool textual = literal.kind == Literal::Kind::kString || literal.kind == Literal::Kind::kCharacter;
  const auto units = textual ? builder_units(reader, *object, literal.units.size() + 1) : std::nullopt;
  return units ? MaybeOrder(*units <=> literal.units) : simple;
}

}  // namespace

MaybeOrder compare(const ObjectReader& reader, Value value, const Literal& literal, Contents contents) {
  return contents == Contents::kSimple ? compare_simple(reader, value, literal)
                                       : compare_contents(reader, value, literal, contents == Contents::kAll, 0);
}

protocol::Comparison parse_comparison(std::string_view text) {
  auto comparison = protocol::Comparison::parse(text);
  Literal& literal = comparison.literal;
  if (literal.kind == Literal::Kind::kInteger || literal.kind == Literal::Kind::kFraction) {
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    text.remove_prefix(text.find_last_of("<>= ") + 1);
    literal.units.assign(text.begin(), text.end());
  }
  return comparison;
}

}  // namespace heapreel::analysis
