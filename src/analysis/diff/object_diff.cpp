#include "analysis/diff/object_diff.h"

#include <algorithm>
#include <set>

#include "analysis/diff/change_origins.h"
#include "analysis/diff/change_reruns.h"
#include "analysis/graph/static_paths.h"
#include "analysis/identity/tiling.h"
#include "analysis/objects/names.h"
#include "analysis/state/progress_meter.h"
#include "analysis/state/reachability.h"
#include "hotspot/objects/plain_values.h"
#include "protocol/path_syntax.h"

namespace heapreel::analysis {
namespace {

using hotspot::AddressBitmap;
using hotspot::ClassInfo;
using hotspot::ClassKind;
using hotspot::FieldInfo;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Slot;
using hotspot::Type;
using hotspot::Value;

// So that one rewritten buffer does not fill the list.
constexpr size_t kShareOfLimitPerArray = 4;

AddressBitmap reached_by_statics(const State& state) {
  std::vector<Address> mirrors;
  for (const auto* type : state.classes().all()) {
    if (reachable_objects(state).contains(type->mirror)) mirrors.push_back(type->mirror);
  }
  return trace(state, mirrors, hotspot::Strength::kSoft);
}

// One state, and the objects of it that take part.
struct Side {
  Side(const State& whole, bool statics)
      : state(whole),
        reader(whole.objects()),
        own_objects(statics ? std::optional(reached_by_statics(whole)) : std::nullopt),
        objects(own_objects ? *own_objects : reachable_objects(whole)) {}

  const State& state;
  const ObjectReader& reader;
  const std::optional<AddressBitmap> own_objects;
  const AddressBitmap& objects;
};

// What the VM and the collector keep in fields of their own.
bool is_bookkeeping(const FieldInfo& field) {
  return field.injected || (field.name == "discovered" && field.declarer->name == "java.lang.ref.Reference");
}

class ObjectComparer {
 public:
  ObjectComparer(const State& before, const State& after, const ObjectDiffOptions& options)
      : options_(options),
        before_(before, options.statics),
        after_(after, options.statics),
        identity_(before, after, options.relation),
        tiling_(before, after) {}

  ObjectDiff compare();

 private:
  using ChangeVisitor = FunctionRef<void(const Slot& slot, Value before, Value after)>;

  // An object of the later state, its class or the one that it stands for, and how many of its slots changed.
  struct Changed {
    Address address;
    const ClassInfo* type;
    uint32_t count;
  };

  bool passes_filter(const ClassInfo* type) const;
  ClassTurnover& census_of(const Side& side, const ClassInfo& type);
  std::optional<Object> earlier_self(const Object& object, Evidence& evidence) const;
  bool differ(Value before, Value after) const;
  bool holds_same_value(const Object& one, const Object& other) const;
  void compare_slot(const Slot& earlier, const Slot& later, ChangeVisitor visit) const;
  void compare_fields(Address earlier, std::span<const FieldInfo* const> old_fields, Address later,
                      std::span<const FieldInfo* const> fields, ChangeVisitor visit) const;
  void compare_elements(const Object& earlier, const Object& later, ChangeVisitor visit) const;
  void for_each_change(const Object& earlier, const Object& later, ChangeVisitor visit) const;
  void for_each_by_tile(const AddressBitmap& objects, FunctionRef<void(const Object&)> visit) const;
  AddressBitmap pair_objects();
  void count_unpaired(const AddressBitmap& survivors);
  void list_changes(const AddressBitmap& changed);
  void list_classes();

  const ObjectDiffOptions& options_;
  const Side before_;
  const Side after_;
  const Identity identity_;
  const Tiling tiling_;
  std::map<std::string_view, ClassTurnover> census_;
  std::unordered_map<const ClassInfo*, ClassTurnover*> census_by_class_;
  std::vector<Changed> changes_;                  // By address.
  std::set<std::string_view> unmatched_classes_;  // Of the later state.
  ObjectDiff diff_;
};

bool ObjectComparer::passes_filter(const ClassInfo* type) const {
  const std::string& wanted = options_.class_name;
  return wanted.empty() || (type != nullptr && protocol::names_class(wanted, type->name));
}

ClassTurnover& ObjectComparer::census_of(const Side& side, const ClassInfo& type) {
  ClassTurnover*& known = census_by_class_[&type];
  if (known == nullptr) {
    known = &census_[type.name];
    known->name = passes_filter(&type) ? type.name : "";
    known->in_program = is_program_class(side.state, type);
  }
  return *known;
}

std::optional<Object> ObjectComparer::earlier_self(const Object& object, Evidence& evidence) const {
  const Counterpart earlier = identity_.backward(object.address);
  evidence = earlier.evidence;
  // An object can be born at the address of one that has moved away or died.
  if (!before_.objects.contains(earlier.address) || identity_.forward(earlier.address).address != object.address) {
    return std::nullopt;
  }
  return before_.reader.object_at(earlier.address);
}

bool ObjectComparer::holds_same_value(const Object& one, const Object& other) const {
  if (one.type->name != other.type->name) return false;
  if (one.type->kind == ClassKind::kBox) return before_.reader.unbox(one) == after_.reader.unbox(other);
  if (const auto plain = plain_value(before_.reader, one, 0); plain && !plain->is_mutable) {
    return plain->text == plain_value(after_.reader, other).value_or(hotspot::PlainValue{}).text;
  }
  if (one.type->kind != ClassKind::kString) return false;
  // Text that cannot be read cannot be said to differ.
  const auto earlier = before_.reader.string_units(one);
  const auto later = after_.reader.string_units(other);
  return !earlier || !later || *earlier == *later;
}

bool ObjectComparer::differ(Value before, Value after) const {
  if (!before.is_reference() || !before.address() || !after.address()) return before != after;
  if (identity_.expected_after(before.address()) == after.address()) return false;
  const Counterpart moved = identity_.forward(before.address());
  if (moved.address == after.address()) return false;
  const auto one = before_.reader.object_at(before.address());
  const auto other = after_.reader.object_at(after.address());
  if (!one || !other || holds_same_value(*one, *other)) return false;
  if (moved.evidence == Evidence::kExact || one->type->name != other->type->name) return true;
  if (one->type->kind == ClassKind::kString || one->type->kind == ClassKind::kBox) return true;
  // Matching covers only what is reachable, so it says nothing about a weak reference's target or a heap with holes.
  return options_.heaps_are_whole && (reachable_objects(before_.state).contains(one->address) ||
                                      reachable_objects(after_.state).contains(other->address));
}

void ObjectComparer::compare_slot(const Slot& earlier, const Slot& later, ChangeVisitor visit) const {
  const auto before = before_.reader.read(earlier);
  const auto after = after_.reader.read(later);
  if (before && after && differ(*before, *after)) visit(later, *before, *after);
}

void ObjectComparer::compare_fields(Address earlier, std::span<const FieldInfo* const> old_fields, Address later,
                                    std::span<const FieldInfo* const> fields, ChangeVisitor visit) const {
  for (size_t index = 0; index < fields.size(); ++index) {
    const FieldInfo& field = *fields[index];
    // Two runs may have two versions of a class.
    const auto same = [&](const FieldInfo* old) {
      return old == &field || (old->name == field.name && old->type == field.type);
    };
    const auto old = index < old_fields.size() && same(old_fields[index])
                         ? old_fields.begin() + static_cast<ptrdiff_t>(index)
                         : std::find_if(old_fields.begin(), old_fields.end(), same);
    if (old == old_fields.end() || is_bookkeeping(field)) continue;
    compare_slot(ObjectReader::slot_of(earlier, **old), ObjectReader::slot_of(later, field), visit);
  }
}

void ObjectComparer::compare_elements(const Object& earlier, const Object& later, ChangeVisitor visit) const {
  const Type type = later.type->element_type;
  const uint32_t width = after_.reader.size_of(type);
  const uint32_t length = std::min(earlier.length, later.length);
  std::array<char, 2048> old_bytes;
  std::array<char, 2048> bytes;
  for (uint32_t first = 0, count = 0; first < length; first += count) {
    count = std::min<uint32_t>(length - first, bytes.size() / width);
    const size_t size = size_t{count} * width;
    if (type != Type::kReference &&
        before_.reader.memory().read(before_.reader.element(earlier, first).address, old_bytes.data(), size) &&
        after_.reader.memory().read(after_.reader.element(later, first).address, bytes.data(), size) &&
        std::memcmp(old_bytes.data(), bytes.data(), size) == 0) {
      continue;
    }
    for (uint32_t index = first; index < first + count; ++index) {
      compare_slot(before_.reader.element(earlier, index), after_.reader.element(later, index), visit);
    }
  }
}

void ObjectComparer::for_each_change(const Object& earlier, const Object& later, ChangeVisitor visit) const {
  // A string's fields change only when it caches its hash or is deduplicated.
  if (later.type->kind == ClassKind::kString || earlier.type->element_type != later.type->element_type) return;
  if (later.type->is_array()) return compare_elements(earlier, later, visit);
  // Likewise a class's own fields are caches.
  if (later.type->kind != ClassKind::kMirror) {
    return compare_fields(earlier.address, earlier.type->instance_fields, later.address, later.type->instance_fields,
                          visit);
  }
  const auto* old_class = before_.reader.mirrored_class(earlier);
  const auto* new_class = after_.reader.mirrored_class(later);
  if (old_class != nullptr && new_class != nullptr) {
    compare_fields(earlier.address, old_class->info->static_fields, later.address, new_class->info->static_fields,
                   visit);
  }
}

// Objects of the later state, in an order in which their earlier selves are quick to read too.
void ObjectComparer::for_each_by_tile(const AddressBitmap& objects, FunctionRef<void(const Object&)> visit) const {
  std::vector<AddressPair> batch;
  const auto flush = [&] {
    tiling_.sort(batch);
    for (const auto& [later, earlier] : batch) {
      if (const auto object = after_.reader.object_at(later)) visit(*object);
    }
    batch.clear();
  };
  objects.for_each([&](Address address) {
    if (!batch.empty() && tiling_.tile_of({address, {}}) != tiling_.tile_of({batch.front().first, {}})) flush();
    batch.emplace_back(address, identity_.expected_before(address));
  });
  flush();
}

// Takes the census, and returns the objects of the later state that changed.
AddressBitmap ObjectComparer::pair_objects() {
  AddressBitmap changed(after_.state.heap_layout());
  AddressBitmap survivors(before_.state.heap_layout());
  ProgressMeter meter(after_.state.progress(), "comparing objects", after_.state.used_bytes());
  for_each_by_tile(after_.objects, [&](const Object& object) {
    meter.advance(object.size);
    ClassTurnover& census = census_of(after_, *object.type);
    ++diff_.objects_after;
    ++census.count_after;
    census.bytes_after += object.size;
    Evidence evidence{};
    const auto earlier = earlier_self(object, evidence);
    if (!earlier) {
      ++census.born;
      if (evidence != Evidence::kExact) ++census.born_by_guess;
      if (const auto* type = after_.reader.mirrored_class(object); type != nullptr && evidence != Evidence::kExact) {
        unmatched_classes_.insert(type->info->name);
      }
      return;
    }
    survivors.insert(earlier->address);
    ++diff_.pairs.at(static_cast<size_t>(evidence));
    uint32_t count = 0;
    for_each_change(*earlier, object, [&](const Slot&, Value, Value) { ++count; });
    if (count == 0) return;
    changed.insert(object.address);
    const auto* mirrored = after_.reader.mirrored_class(object);
    changes_.push_back({object.address, mirrored != nullptr ? mirrored->info.get() : object.type, count});
  });
  std::ranges::sort(changes_, {}, &Changed::address);

  before_.objects.for_each([&](Address address) {
    const auto object = before_.reader.object_at(address);
    if (!object) return;
    ClassTurnover& census = census_of(before_, *object->type);
    ++diff_.objects_before;
    ++census.count_before;
    census.bytes_before += object->size;
    if (!survivors.contains(address)) ++census.gone;
  });
  count_unpaired(survivors);
  return changed;
}

void ObjectComparer::count_unpaired(const AddressBitmap& survivors) {
  ObjectDiff::Unpaired& unpaired = diff_.unpaired;
  for (const auto& [name, census] : census_) {
    const uint64_t count = std::min(census.born_by_guess, census.gone);
    unpaired.objects += count;
    if (census.in_program) unpaired.in_program += count;
  }
  for (const auto* type : before_.state.classes().all()) {
    const bool is_left = before_.objects.contains(type->mirror) && !survivors.contains(type->mirror);
    if (is_left && !type->info->static_fields.empty() && unmatched_classes_.erase(type->info->name) > 0) {
      unpaired.classes.push_back(type->info->name);
    }
  }
  std::ranges::sort(unpaired.classes);
}

void ObjectComparer::list_changes(const AddressBitmap& changed) {
  const StaticPaths paths(after_.state, changed);
  // The program's own classes come before the JDK objects that they hold.
  std::vector<FieldChange> held;
  paths.for_each([&](const StaticPaths::Found& found) {
    const auto summary = std::ranges::lower_bound(changes_, found.object, {}, &Changed::address);
    const ClassInfo* type = summary->type;
    if (!passes_filter(type) && !passes_filter(found.holder)) return;
    ObjectDiff::Changes& group = found.holder != nullptr ? diff_.program : diff_.jdk;
    group.total += summary->count;
    std::vector<FieldChange>& list = found.holder != nullptr && found.holder != type ? held : group.listed;
    const auto object = list.size() < options_.limit ? after_.reader.object_at(found.object) : std::nullopt;
    Evidence evidence{};
    const auto earlier = object ? earlier_self(*object, evidence) : std::nullopt;
    if (!object || !earlier) return;

    size_t room = type->is_array() ? std::max<size_t>(1, options_.limit / kShareOfLimitPerArray) : SIZE_MAX;
    for_each_change(*earlier, *object, [&](const Slot& slot, Value before, Value after) {
      if (list.size() >= options_.limit || room == 0) return;
      --room;
      list.push_back({.path = paths.path(found, {*object, slot}),
                      .class_name = type->name,
                      .owner = found.object,
                      .slot = slot.address,
                      .in_program = found.holder != nullptr,
                      .before = brief_view(before_.state, before),
                      .after = brief_view(after_.state, after),
                      .evidence = evidence});
    });
  });
  std::vector<FieldChange>& listed = diff_.program.listed;
  held.resize(std::min(held.size(), options_.limit - listed.size()));
  std::move(held.begin(), held.end(), std::back_inserter(listed));
}

void ObjectComparer::list_classes() {
  for (auto& [name, census] : census_) {
    if (!census.name.empty() && census.born + census.gone > 0) diff_.classes.push_back(std::move(census));
  }
  const auto rank = [](const ClassTurnover& each) {
    return std::tuple(each.in_program, std::abs(each.growth()), each.born + each.gone);
  };
  std::stable_sort(diff_.classes.begin(), diff_.classes.end(),
                   [&](const ClassTurnover& left, const ClassTurnover& right) { return rank(left) > rank(right); });
}

ObjectDiff ObjectComparer::compare() {
  const auto has_wanted_class = [&](const Side& side) {
    const auto all = side.state.classes().all();
    return std::any_of(all.begin(), all.end(), [&](const auto* type) { return passes_filter(type->info.get()); });
  };
  if (!options_.class_name.empty() && !has_wanted_class(before_) && !has_wanted_class(after_)) {
    throw Error("neither state has a class named " + options_.class_name +
                suggest_class(after_.state.classes(), {options_.class_name}));
  }

  diff_.same_process = options_.relation != Identity::Relation::kOtherProcess;
  list_changes(pair_objects());
  if (options_.heaps_are_whole) list_classes();
  std::vector<FieldChange*> listed;
  for (ObjectDiff::Changes* group : {&diff_.program, &diff_.jdk}) {
    for (FieldChange& change : group->listed) listed.push_back(&change);
  }
  trace_change_origins(before_.state, after_.state, listed);
  advise_reruns(before_.state, after_.state, identity_, listed);
  return std::move(diff_);
}

}  // namespace

std::vector<ClassTurnover> ObjectDiff::first_classes(size_t of_program, size_t of_jdk) const {
  std::vector<ClassTurnover> first;
  for (const ClassTurnover& each : classes) {
    size_t& room = each.in_program ? of_program : of_jdk;
    if (room == 0) continue;
    --room;
    first.push_back(each);
  }
  return first;
}

ObjectDiff diff_objects(const State& before, const State& after, const ObjectDiffOptions& options) {
  return ObjectComparer(before, after, options).compare();
}

}  // namespace heapreel::analysis
