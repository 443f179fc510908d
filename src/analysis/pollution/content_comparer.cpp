#include "analysis/pollution/content_comparer.h"

#include <fmt/format.h>

#include "analysis/objects/thread_locals.h"
#include "analysis/pollution/entry_places.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {

using hotspot::Container;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Value;

ContentComparer::Step ContentComparer::static_step(const hotspot::ClassTable::Entry& type,
                                                   const hotspot::FieldInfo& field, Value earlier) {
  const hotspot::Slot slot = ObjectReader::slot_of(type.mirror, field);
  roots_.emplace_back();
  return {kRoot,       roots_.size() - 1, earlier, after_.objects().read(slot).value_or(earlier),
          type.mirror, slot.address,      &field};
}

void ContentComparer::add_static(const hotspot::ClassTable::Entry& type, const hotspot::FieldInfo& field,
                                 Value earlier) {
  consider(static_step(type, field, earlier));
}

Leftover& ContentComparer::report_static(const hotspot::ClassTable::Entry& type, const hotspot::FieldInfo& field,
                                         Value earlier) {
  report(static_step(type, field, earlier));
  return work_.found.back();
}

bool ContentComparer::is_another_object(Address earlier, Address later) const {
  const auto one = before_.objects().object_at(earlier);
  const auto other = after_.objects().object_at(later);
  if (!one || !other) return one.has_value() != other.has_value();
  const Whereabouts place = identity_.recorded_after(earlier);
  if (place.kind != Whereabouts::Kind::kUnknown) return !place.known() || place.address != later;
  const uint32_t hash = before_.objects().identity_hash(earlier).value_or(0);
  return one->type->name != other->type->name ||
         (hash != 0 && after_.objects().identity_hash(later).value_or(hash) != hash);
}

void ContentComparer::consider(const Step& step) {
  if (!step.before || !step.after) return report(step);
  if (step.field != nullptr && !work_.scope.takes(*step.field, *step.before, *step.after)) return;
  if (!step.after->is_reference() || !step.before->address() || !step.after->address()) {
    if (*step.before != *step.after) report(step);
    return;
  }
  if (*step.before == *step.after && work_.disturbed.is_untouched(step.after->address())) return;
  steps_.push_back(step);
}

void ContentComparer::run() {
  for (size_t index = 0; index < steps_.size(); ++index) open(index);
  for (const auto& [earlier, later] : opened_) work_.opened_earlier.insert(later);
}

void ContentComparer::open(size_t index) {
  const Step& step = steps_[index];
  const auto earlier = before_.objects().object_at(step.before->address());
  const auto later = after_.objects().object_at(step.after->address());
  if (!earlier || !later) return;
  const auto key = value_key(after_.objects(), *later);
  const auto old_contents = Container::of(before_.objects(), *earlier);
  const auto contents = Container::of(after_.objects(), *later);
  if (earlier->type->name != later->type->name || value_key(before_.objects(), *earlier) != key) return report(step);
  // An enum constant may have fields.
  if (key && later->type->kind != hotspot::ClassKind::kEnum) return;

  const StaticScope::Inside inside = contents ? StaticScope::Inside::kOpen : work_.scope.inside(*later->type);
  if (inside != StaticScope::Inside::kOpen && !is_another_object(earlier->address, later->address)) return;
  if (inside == StaticScope::Inside::kSealed) return report(step);
  if (work_.opened_earlier.contains(later->address) || !opened_.emplace(earlier->address, later->address).second)
    return;

  const auto old_held = unwrap(before_.objects(), *earlier);
  const auto held = unwrap(after_.objects(), *later);
  if (later->type->is_array()) {
    open_array(index, *earlier, *later);
  } else if (old_contents && contents && old_contents->kind() == contents->kind()) {
    open_container(index, *later, *old_contents, *contents);
    std::vector<const hotspot::FieldInfo*> own_fields;
    for (const hotspot::Slot& slot : contents->own_slots()) own_fields.push_back(slot.field);
    open_fields(index, *earlier, *later, own_fields);
  } else if (is_thread_local(after_.objects(), *later)) {
    open_thread_local(index, *earlier, *later);
  } else if (old_held && held && (!held->value || !held->value->is_reference())) {
    // It reads as its value, so the path ends here.
    Step inner = step;
    if (held->slot) std::tie(inner.owner, inner.slot) = std::pair(later->address, held->slot->address);
    if (old_held->value != held->value) report(inner);
  } else {
    open_fields(index, *earlier, *later, later->type->instance_fields);
  }
}

void ContentComparer::open_fields(size_t index, const Object& earlier, const Object& later,
                                  std::span<const hotspot::FieldInfo* const> fields) {
  // Two loaders' classes of one name need not be laid out alike.
  if (earlier.type->klass != later.type->klass) return report(steps_[index]);
  for (const hotspot::FieldInfo* field : fields) {
    Step step = below(index);
    step.before = before_.objects().read(ObjectReader::slot_of(earlier.address, *field));
    step.after = after_.objects().read(ObjectReader::slot_of(later.address, *field));
    step.owner = later.address;
    step.slot = later.address + field->offset;
    step.field = field;
    if (step.before && step.after) consider(step);
  }
}

void ContentComparer::open_array(size_t index, const Object& earlier, const Object& later) {
  constexpr uint32_t kRun = 512;
  if (earlier.length != later.length) return report(steps_[index]);
  const hotspot::Type type = later.type->element_type;
  const size_t width = after_.objects().size_of(type);
  for (uint64_t first = 0; first < later.length; first += kRun) {
    const uint32_t count = std::min<uint64_t>(kRun, later.length - first);
    std::array<char, kRun * kWordSize> old_bytes;
    std::array<char, kRun * kWordSize> bytes;
    if (type != hotspot::Type::kReference &&
        before_.memory().read(before_.objects().element(earlier, first).address, old_bytes.data(), count * width) &&
        after_.memory().read(after_.objects().element(later, first).address, bytes.data(), count * width) &&
        std::memcmp(old_bytes.data(), bytes.data(), count * width) == 0) {
      continue;
    }
    for (uint32_t position = first; position < first + count; ++position) {
      const hotspot::Slot slot = after_.objects().element(later, position);
      Step step = below(index);
      step.before = before_.objects().read(before_.objects().element(earlier, position));
      step.after = after_.objects().read(slot);
      step.owner = later.address;
      step.slot = slot.address;
      step.position = position;
      if (step.before && step.after) consider(step);
    }
  }
}

void ContentComparer::open_container(size_t index, const Object& object, const Container& earlier,
                                     const Container& later) {
  const bool is_map = later.kind() == Container::Kind::kMap;
  std::optional<EntryLinks> links;
  pair_elements(before_, after_, identity_, earlier, later, [&](const ElementPair& pair) {
    if (pair.after == nullptr && later.holds_weakly()) return;
    Step step = below(index);
    step.position = pair.position;
    if (is_map) step.key = (pair.after != nullptr ? pair.after : pair.before)->key;
    if (pair.before != nullptr) step.before = pair.before->value;
    if (pair.after != nullptr) {
      step.after = pair.after->value;
      step.owner = pair.after->owner.address;
      if (pair.after->slot) step.slot = pair.after->slot->address;
    }
    if (pair.before == nullptr && pair.after->slot && pair.after->slot->field != nullptr) {
      if (!links) links.emplace(after_.objects(), object, later);
      std::tie(step.owner, step.slot) = links->link_to(step.owner);
    }
    consider(step);
    if (!is_map || pair.before == nullptr || pair.after == nullptr) return;
    // A key can be changed too. Its path goes on from its address.
    Step key = below(index);
    key.before = pair.before->key;
    key.after = pair.after->key;
    consider(key);
  });
}

void ContentComparer::open_thread_local(size_t index, const Object& earlier, const Object& later) {
  std::map<int64_t, Step> by_thread;
  const auto step_of = [&](const State& state, Address thread) -> Step& {
    Step& step =
        by_thread.try_emplace(hotspot::JdkObject(state.objects(), thread).integer("tid"), below(index)).first->second;
    step.thread = thread;
    return step;
  };
  for_each_thread_value(before_, earlier, [&](Address thread, Value value, const Object&, const hotspot::Slot&) {
    if (value.address()) step_of(before_, thread).before = value;
  });
  for_each_thread_value(after_, later,
                        [&](Address thread, Value value, const Object& entry, const hotspot::Slot& slot) {
                          if (!value.address()) return;
                          Step& step = step_of(after_, thread);
                          step.after = value;
                          step.owner = entry.address;
                          step.slot = slot.address;
                        });
  for (const auto& [id, step] : by_thread) consider(step);
}

std::string ContentComparer::path_of(const Step& step) const {
  constexpr size_t kMostSteps = 64;
  std::string path;
  const Step* each = &step;
  for (size_t count = 0; each->parent != kRoot; each = &steps_[each->parent], ++count) {
    const State& state = each->after ? after_ : before_;
    const bool has_name = each->field != nullptr || each->key || each->thread || each->position;
    if ((!has_name || count >= kMostSteps) && each->after) return to_string(each->after->address()) + path;
    path.insert(0, each->field != nullptr ? "." + each->field->name
                   : each->key            ? "[" + key_literal(state, *each->key) + "]"
                   : each->thread         ? "[" + string_literal(thread_name(state, each->thread)) + "]"
                                          : fmt::format("[{}]", each->position.value_or(0)));
  }
  return each->field->declarer->name + "." + each->field->name + path;
}

void ContentComparer::report(const Step& step) {
  constexpr size_t kMostForOneField = 20;
  Root& root = roots_[step.root];
  if (root.listed++ >= kMostForOneField) {
    ++work_.found[root.last].more;
    return;
  }
  root.last = work_.found.size();
  Leftover& found = work_.found.emplace_back();
  found.kind = !step.before  ? Leftover::Kind::kAdded
               : !step.after ? Leftover::Kind::kRemoved
                             : Leftover::Kind::kChanged;
  found.path = path_of(step);
  found.owner = step.owner;
  found.slot = step.slot;
  found.before = brief_view(before_, step.before.value_or(Value{}));
  found.after = brief_view(after_, step.after.value_or(Value{}));
}

}  // namespace heapreel::analysis
