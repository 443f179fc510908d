#include "hotspot/objects/containers.h"

#include <algorithm>

#include "hotspot/objects/plain_values.h"

namespace heapreel::hotspot {
namespace {

using Form = KnownClass::Form;

// Wrappers that go deeper, or in a circle, show their fields.
constexpr int kMaxWrappers = 32;

bool is_wrapper(const KnownClass& known, const JdkObject& object) {
  return known.form == Form::kWrapper || known.form == Form::kKeySet ||
         (known.parts.walk != nullptr && object.slot(known.parts.field));
}

}  // namespace

std::optional<Container> Container::of(const ObjectReader& reader, const Object& object) {
  const JdkObject outer(reader, object);
  if (object.type->is_array()) return Container(outer, outer, nullptr, false);
  JdkObject inner = outer;
  bool is_key_set = false;
  for (int depth = 0; inner && depth <= kMaxWrappers; ++depth) {
    const KnownClass* known = recognize(reader, *inner.object().type).known;
    if (known == nullptr || !known->is_container()) break;
    if (is_wrapper(*known, inner)) {
      is_key_set |= known->form == Form::kKeySet;
      inner = inner.field(known->parts.field);
      continue;
    }
    const Container found(outer, inner, known, is_key_set);
    // A set rests on a map or on an array, and on nothing else.
    if (known->parts.walk != nullptr ? !is_key_set || found.has_entries() : static_cast<bool>(found.array()))
      return found;
    break;
  }
  return std::nullopt;
}

Container::Kind Container::kind() const {
  return is_key_set_ || form() == Form::kSet ? Kind::kSet : has_entries() ? Kind::kMap : Kind::kSequence;
}

JdkObject Container::array() const {
  const JdkObject found = known_ != nullptr ? inner_.field(known_->parts.field) : inner_;
  return found && found.object().type->is_array() ? found : JdkObject(inner_.reader(), Address());
}

std::optional<int64_t> Container::claimed_size() const {
  if (known_ == nullptr) return inner_.length();
  const KnownClass::Parts& parts = known_->parts;
  if (parts.size != nullptr) return parts.size(inner_);
  if (!inner_.slot(parts.count)) return parts.walk == nullptr ? std::optional<int64_t>(array().length()) : std::nullopt;
  const Value count = inner_.value(parts.count);
  if (!count.is_reference()) return count.integer();
  const JdkObject counter = inner_.field(parts.count);
  const auto held = counter ? unwrap(inner_.reader(), counter.object()) : std::nullopt;
  return held && held->value ? std::optional(held->value->integer()) : std::nullopt;
}

uint64_t Container::size() const {
  if (const auto claimed = holds_weakly() ? std::nullopt : claimed_size()) return std::max<int64_t>(*claimed, 0);
  uint64_t count = 0;
  for_each([&](const Element&) { return ++count != 0; });
  return count;
}

std::optional<Sequence> Container::as_sequence() const {
  if (known_ != nullptr && known_->parts.walk != nullptr) return std::nullopt;
  const JdkObject elements = array();
  return Sequence{elements.object(), static_cast<uint32_t>(std::min<uint64_t>(size(), elements.length()))};
}

void Container::walk_array(ElementWalk& walk) const {
  const JdkObject elements = array();
  const int64_t claimed = claimed_size().value_or(0);
  const uint64_t total = std::clamp<int64_t>(claimed, 0, elements.length());
  walk.expect(claimed == static_cast<int64_t>(total));
  for (uint64_t index = walk.jump(total); index < total; ++index) {
    const Element element = ElementWalk::element(elements, elements.slot_at(index));
    walk.expect(form() != Form::kHeap || element.is_missing || element.value.address());
    if (!walk.give(element)) return;
  }
}

Element Container::as_seen(const Element& element) const {
  if (!is_key_set_ || !has_entries()) return element;
  return {.value = element.key, .owner = element.key_slot ? element.owner : Object{}, .slot = element.key_slot};
}

Container::Condition Container::for_each(ElementVisitor visit, uint64_t start) const {
  // The walk counts cleared entries too, so it cannot tell where a weak map's page starts.
  uint64_t unwanted = holds_weakly() ? start : 0;
  const auto pass_on = [&](const Element& element) {
    if (unwanted == 0) return visit(as_seen(element));
    --unwanted;
    return true;
  };
  ElementWalk walk(pass_on, start - unwanted);
  if (known_ != nullptr && known_->parts.walk != nullptr) {
    known_->parts.walk(walk, inner_);
  } else {
    walk_array(walk);
  }
  if (const auto claimed = claimed_size()) {
    const auto count = static_cast<int64_t>(walk.count());
    walk.expect(walk.has_stopped() ? count <= *claimed : count == *claimed);
  }
  return walk.is_mid_change() ? Condition::kMidChange : Condition::kWhole;
}

bool Container::for_each_near(int32_t hash_code, ElementVisitor visit) const {
  if (known_ == nullptr || known_->parts.walk_bucket == nullptr) return false;
  const auto pass_on = [&](const Element& element) { return visit(as_seen(element)); };
  ElementWalk walk(pass_on, 0);
  known_->parts.walk_bucket(walk, inner_, static_cast<uint32_t>(hash_code));
  return true;
}

void Container::descend(KeyOrder order_of, ElementVisitor visit) const {
  if (known_ == nullptr || known_->parts.walk_down == nullptr) return;
  const auto pass_on = [&](const Element& element) { return visit(as_seen(element)); };
  ElementWalk walk(pass_on, 0);
  known_->parts.walk_down(walk, inner_, order_of);
}

std::optional<std::string> Container::steps_to_innermost() const {
  std::string steps;
  for (JdkObject each = outer_; each.address() != inner_.address();) {
    const Recognition& recognized = recognize(each.reader(), *each.object().type);
    if (!recognized.own_fields.empty()) return std::nullopt;
    steps.append(".").append(recognized.known->parts.field.text);
    each = each.field(recognized.known->parts.field);
  }
  return steps;
}

std::optional<Slot> Container::array_slot() const {
  return known_ != nullptr && known_->parts.walk == nullptr ? inner_.slot(known_->parts.field) : std::nullopt;
}

std::optional<Slot> Container::size_slot() const {
  const auto slot = known_ != nullptr && !holds_weakly() ? inner_.slot(known_->parts.count) : std::nullopt;
  return slot && slot->type == Type::kInt ? slot : std::nullopt;
}

std::vector<Slot> Container::own_slots() const {
  std::vector<Slot> slots;
  if (known_ == nullptr) return slots;
  const Recognition& recognized = recognize(outer_.reader(), *outer_.object().type);
  const KnownClass::Parts& parts = recognized.known->parts;
  const auto extra = outer_.slot(parts.extra);
  if (extra && outer_.value(parts.extra).address()) slots.push_back(*extra);
  if (const auto way = outer_.address() != inner_.address() ? outer_.slot(parts.field) : std::nullopt) {
    const auto wrapped = of(outer_.reader(), outer_.field(parts.field).object());
    if (wrapped && !wrapped->own_slots().empty()) slots.push_back(*way);
  }
  for (const FieldInfo* field : recognized.own_fields) slots.push_back(ObjectReader::slot_of(outer_.address(), *field));
  return slots;
}

}  // namespace heapreel::hotspot
