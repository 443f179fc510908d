#include "analysis/history/value_summary.h"

#include "format/watch_records.h"
#include "hotspot/objects/java_text.h"
#include "hotspot/objects/known_classes.h"
#include "hotspot/objects/plain_order.h"

namespace heapreel::analysis {
namespace {

constexpr size_t kSummaryUnits = 1024;

hotspot::Type checked_type(uint8_t number, hotspot::Type last) {
  const auto type = static_cast<hotspot::Type>(number);
  if (type < hotspot::Type::kBoolean || type > last) throw DamageError("a watched value is of no known type");
  return type;
}

const hotspot::KnownClass* value_class_of(const ValueSummary& summary) {
  const hotspot::KnownClass* known = summary.has_identity() ? hotspot::known_class(summary.type) : nullptr;
  return known != nullptr && known->is_value() ? known : nullptr;
}

ValueSummary summary_at(const State& state, hotspot::Value value, int holders) {
  using Form = ValueSummary::Form;
  ValueSummary summary{value, state.timeline()->recording().entry(state.epoch()).collections};
  const hotspot::ObjectReader& reader = state.objects();
  const auto object = value.is_reference() ? reader.object_at(value.address()) : std::nullopt;
  if (!object) return summary;

  summary.type = object->type->name;
  const auto name = reader.enum_name(*object);
  if (const auto units = reader.string_units(name.value_or(*object), kSummaryUnits + 1)) {
    summary.form = name ? Form::kEnum : Form::kString;
    summary.text = units->substr(0, kSummaryUnits);
    summary.cut = units->size() > kSummaryUnits;
  } else if (const auto content = reader.unbox(*object)) {
    summary.form = Form::kBox;
    summary.boxed = *content;
  } else if (object->type->is_array()) {
    summary.array_length = object->length;
  } else if (!can_change_in_place(reader, object->address)) {
    summary.plain = plain_value(reader, *object);
    const auto held = holders < hotspot::kMaxHolderNesting ? unwrap(reader, *object) : std::nullopt;
    if (held)
      summary.held =
          std::make_shared<ValueSummary>(summary_at(state, held->value.value_or(hotspot::Value{}), holders + 1));
  }
  return summary;
}

}  // namespace

std::optional<ValueSummary> ValueSummary::decode(format::Bytes record, uint32_t collections) {
  if (record.empty()) return std::nullopt;
  format::WatchedValue noted;
  format::for_each<format::WatchedValue>(record, [&](const format::WatchedValue& each) { noted = each; });
  return of(noted, collections);
}

ValueSummary ValueSummary::of(const format::WatchedValue& noted, uint32_t collections) {
  ValueSummary summary{{checked_type(noted.type, hotspot::Type::kReference), noted.bits}, collections};
  if (!summary.value.is_reference() || !summary.value.address() || noted.class_name.empty()) return summary;

  summary.type = hotspot::class_display_name(noted.class_name);
  if (noted.boxed_type != 0) {
    summary.form = Form::kBox;
    summary.boxed = {checked_type(noted.boxed_type, hotspot::Type::kLong), noted.boxed_bits};
  } else if (noted.is_enum || summary.type == "java.lang.String") {
    summary.form = noted.is_enum ? Form::kEnum : Form::kString;
    summary.text.resize(noted.text.size() / sizeof(char16_t));
    noted.text.copy(reinterpret_cast<char*>(summary.text.data()), summary.text.size() * sizeof(char16_t));
    summary.cut = noted.length > summary.text.size();
  } else if (noted.class_name.starts_with('[')) {
    summary.array_length = noted.length;
  }
  return summary;
}

ValueSummary ValueSummary::of(const State& state, hotspot::Value value) {
  return summary_at(state, value, 0);
}

bool ValueSummary::lacks_contents() const {
  return held ? held->lacks_contents() : !plain && value_class_of(*this) != nullptr;
}

void ValueSummary::find_contents(const State* before, const State& now) {
  const hotspot::KnownClass* known = plain || held ? nullptr : value_class_of(*this);
  if (known == nullptr || known->parts.is_mutable) return;
  const auto take_from = [&](const State* state, const Whereabouts& place) {
    if (state == nullptr || !place.known() || !state->objects().is_used(place.address)) return false;
    ValueSummary found = of(*state, hotspot::Value::of(place.address));
    if (found.type != type) return false;
    plain = std::move(found.plain);
    held = std::move(found.held);
    return true;
  };
  const auto moves = now.timeline()->relocations(now.epoch());
  if (!take_from(&now, moves->forward(value.address(), collections))) {
    take_from(before, moves->backward(value.address(), collections));
  }
}

bool ValueSummary::resembles(const ValueSummary& other) const {
  if (!value.is_reference() || !other.value.is_reference()) return value == other.value;
  if (!value.address() != !other.value.address() || type != other.type) return false;
  const bool same_text = (text == other.text && cut == other.cut) || (cut && other.text.starts_with(text)) ||
                         (other.cut && text.starts_with(other.text));
  return same_text && boxed == other.boxed && array_length == other.array_length;
}

bool ValueSummary::is_held_in(const State& state, const hotspot::Slot& slot) const {
  const auto found = state.objects().read(slot);
  return found && !has_identity() && !cut && resembles(of(state, *found));
}

ValueView ValueSummary::view() const {
  using Kind = ValueView::Kind;
  if (!value.is_reference()) return {.kind = Kind::kPrimitive, .type = name_of(value.type), .primitive = value};
  if (type.empty()) {
    return {
        .kind = value.address() ? Kind::kBroken : Kind::kNull, .type = "java.lang.Object", .address = value.address()};
  }
  if (plain) return {.kind = Kind::kName, .type = type, .address = value.address(), .text = plain->text};
  if (held) {
    ValueView holder{.kind = Kind::kHolder, .type = type, .address = value.address()};
    if (!held->value.is_reference()) {
      holder.kind = Kind::kPrimitive;
      holder.primitive = held->value;
    } else if (held->value.address()) {
      holder.children.push_back(held->view());
    }
    return holder;
  }
  constexpr std::array kKindsByForm = {Kind::kUnopened, Kind::kString, Kind::kName, Kind::kPrimitive};
  return {.kind = kKindsByForm.at(static_cast<size_t>(form)),
          .type = type,
          .address = value.address(),
          .primitive = boxed,
          .text = hotspot::utf8_from_utf16(text),
          .length = array_length,
          .truncated = cut};
}

bool ValueSummary::too_short_for(const Literal& literal) const {
  if (held) return held->too_short_for(literal);
  return cut && literal.units.size() > text.size() && literal.units.starts_with(text);
}

std::optional<std::partial_ordering> ValueSummary::compare(const Literal& literal) const {
  using Kind = Literal::Kind;
  if (!value.is_reference()) return compare_primitive(value, literal);
  if (literal.kind == Kind::kNull || !value.address()) {
    const bool both = literal.kind == Kind::kNull && !value.address();
    return both ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
  }
  if (form == Form::kBox) return compare_primitive(boxed, literal);
  if (const auto order = plain ? compare_plain(*plain, literal) : std::nullopt) return order;
  if (literal.kind == Kind::kInteger && form != Form::kEnum && literal.number == value.bits) {
    return std::partial_ordering::equivalent;
  }
  if (held) return held->compare(literal);
  const bool textual =
      literal.kind == Kind::kString || literal.kind == (form == Form::kEnum ? Kind::kName : Kind::kCharacter);
  if (form == Form::kOther || !textual || too_short_for(literal)) return std::nullopt;
  return cut && text == literal.units ? std::strong_ordering::greater : text <=> literal.units;
}

}  // namespace heapreel::analysis
