#include "sql/tables/java_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "hotspot/objects/java_text.h"
#include "hotspot/objects/known_classes.h"
#include "hotspot/objects/plain_order.h"

namespace heapreel::sql {
namespace {

using hotspot::Value;

Cell primitive_cell(Value value) {
  if (value.type == hotspot::Type::kChar) return hotspot::utf8_from_utf16(std::u16string(1, value.bits));
  if (!value.is_floating()) return value.integer();
  if (std::isnan(value.floating())) return {};
  if (value.type == hotspot::Type::kDouble) return value.floating();
  // Through its text, so that the float 0.1 equals 0.1.
  return parse_whole<double>(fmt::to_string(static_cast<float>(value.floating()))).value_or(value.floating());
}

Cell big_number_cell(Heap& heap, const std::string& digits) {
  if (const auto whole = parse_whole<int64_t>(digits)) return *whole;
  const double nearest = std::strtod(digits.c_str(), nullptr);
  constexpr size_t kDigitsThatAlwaysFit = 15;
  if (digits.size() <= kDigitsThatAlwaysFit && std::isnormal(nearest)) return nearest;
  const std::string shortest = fmt::to_string(nearest);
  const protocol::Literal literal{protocol::Literal::Kind::kFraction, nearest, {shortest.begin(), shortest.end()}};
  if (hotspot::compare_plain({hotspot::PlainValue::Form::kNumber, digits}, literal) !=
      std::partial_ordering::equivalent)
    heap.warn("a BigDecimal or a BigInteger was rounded to SQL's 15 digits; 'heapreel get' shows it whole");
  return nearest;
}

Cell reference_cell(Heap& heap, const hotspot::ObjectReader& reader, Address address, int holders) {
  const auto object = reader.object_at(address);
  if (!object) return address_or_null(address);
  if (auto text = reader.text(reader.enum_name(*object).value_or(*object))) return std::move(*text);
  if (const auto boxed = reader.unbox(*object)) return primitive_cell(*boxed);
  if (auto plain = plain_value(reader, *object)) {
    return plain->form == hotspot::PlainValue::Form::kNumber ? big_number_cell(heap, plain->text)
                                                             : Cell(std::move(plain->text));
  }
  const auto held = holders < hotspot::kMaxHolderNesting ? unwrap(reader, *object) : std::nullopt;
  if (!held) return address;
  const Value inside = held->value.value_or(Value{});
  return inside.is_reference() ? reference_cell(heap, reader, inside.address(), holders + 1) : primitive_cell(inside);
}

}  // namespace

Cell cell_of(Heap& heap, const hotspot::ObjectReader& reader, Value value) {
  return value.is_reference() ? reference_cell(heap, reader, value.address(), 0) : primitive_cell(value);
}

Cell cell_of(Heap& heap, const hotspot::ObjectReader& reader, const std::optional<Value>& value) {
  if (value) return cell_of(heap, reader, *value);
  heap.warn("the state lacks the bytes of some values, which are NULL");
  return {};
}

Cell cell_of(Heap& heap, const analysis::ValueView& view) {
  using Kind = analysis::ValueView::Kind;
  if (view.kind == Kind::kPrimitive) return primitive_cell(view.primitive);
  if (view.kind == Kind::kHolder) return view.children.empty() ? Cell() : cell_of(heap, view.children.front());
  if ((view.kind != Kind::kString && view.kind != Kind::kName) || view.type == "java.lang.Class")
    return address_or_null(view.address);
  if (view.truncated) heap.warn("only the start of some long strings is known; the column 'truncated' marks them");
  const hotspot::KnownClass* known = hotspot::known_class(view.type);
  return known != nullptr && known->form == hotspot::KnownClass::Form::kNumber ? big_number_cell(heap, view.text)
                                                                               : Cell(view.text);
}

bool holds_only_addresses(const analysis::State& state, const hotspot::FieldInfo& field) {
  if (field.signature.starts_with('[')) return true;
  if (!field.signature.starts_with('L')) return false;
  // The values' classes, and all that they extend or implement, are in these.
  constexpr std::array kHomesOfValues = {"java.lang.",     "java.math.",           "java.time.",
                                         "java.util.Date", "java.util.Optional",   "java.util.concurrent.atomic.",
                                         "java.util.UUID", "java.io.Serializable", "java.io.Externalizable"};
  const std::string name = hotspot::signature_display_name(field.signature);
  if (name == "java.lang.Thread" || name == "java.lang.Class" || name == "java.lang.ClassLoader") return true;
  if (std::ranges::any_of(kHomesOfValues, [&](const char* home) { return name.starts_with(home); })) return false;
  return std::ranges::none_of(state.classes().named(name), [&](const auto* type) {
    const hotspot::KnownClass* known = recognize(state.objects(), *type->info).known;
    return known != nullptr && known->is_value();
  });
}

}  // namespace heapreel::sql
