#include "analysis/identity/matching.h"

#include <algorithm>
#include <deque>

#include "analysis/state/progress_meter.h"
#include "analysis/state/reachability.h"
#include "base/hash.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassKind;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Slot;
using hotspot::Value;

uint64_t mix(uint64_t seed, uint64_t value) {
  const uint64_t product = (std::rotl(seed, 23) ^ value) * 0x9e3779b97f4a7c15;
  return product ^ product >> 31;
}

// Strings and boxes by what they hold; 0 for other objects.
uint64_t hash_of_value_object(const ObjectReader& reader, const Object& object) {
  constexpr size_t kMaxLength = 4096;
  if (const auto units = reader.string_units(object, kMaxLength)) {
    return heapreel::hash(format::as_bytes(std::span(*units)));
  }
  const auto boxed = reader.unbox(object);
  return boxed ? mix(1, boxed->bits) : 0;
}

// What an object holds, leaving out all that a move changes.
struct Content {
  uint64_t fixed = 0;  // Class, length and final fields: an object never differs from itself in these.
  uint64_t whole = 0;
};

Content content_of(const ObjectReader& reader, const Object& object) {
  const uint64_t fixed = mix(heapreel::hash(object.type->name), object.length + hash_of_value_object(reader, object));
  Content content{fixed, fixed};
  if (object.type->kind == ClassKind::kString) return content;
  const auto add = [&](const Slot& slot) {
    Value value = reader.read(slot).value_or(Value{});
    if (value.is_reference()) {
      const auto target = reader.object_at(value.address());
      value.bits = target ? hash_of_value_object(reader, *target) : 0;
    }
    content.whole = mix(content.whole, value.bits);
    if (slot.field != nullptr && slot.field->is_final()) content.fixed = mix(content.fixed, value.bits);
  };
  constexpr uint32_t kMaxElements = 16;
  for (uint32_t index = 0; index < std::min(object.length, kMaxElements); ++index) add(reader.element(object, index));
  for (const hotspot::FieldInfo* field : object.type->instance_fields) {
    if (!field->injected) add(ObjectReader::slot_of(object.address, *field));
  }
  return content;
}

Address target_of(const ObjectReader& reader, const Slot& slot) {
  return reader.read(slot).value_or(Value{}).address();
}

// Objects by a key. Two sides' objects pair up where each side has just one with that key.
using Keyed = std::vector<std::pair<uint64_t, Address>>;

void keep_unique(Keyed& keyed) {
  std::sort(keyed.begin(), keyed.end());
  keyed.erase(std::unique(keyed.begin(), keyed.end()), keyed.end());
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < keyed.size(); first = end) {
    while (end < keyed.size() && keyed[end].first == keyed[first].first) ++end;
    if (end == first + 1) keyed[kept++] = keyed[first];
  }
  keyed.resize(kept);
}

void join(Keyed before, Keyed after, FunctionRef<void(Address, Address)> visit) {
  keep_unique(before);
  keep_unique(after);
  auto other = after.begin();
  for (const auto& [key, address] : before) {
    while (other != after.end() && other->first < key) ++other;
    if (other != after.end() && other->first == key) visit(address, other->second);
  }
}

Keyed mirrors_by(const State& state, bool with_address) {
  Keyed keyed;
  for (const auto* type : state.classes().all()) {
    keyed.emplace_back(heapreel::hash(type->info->name, with_address ? type->info->klass.value : 0), type->mirror);
  }
  return keyed;
}

Keyed threads_by_id(const State& state) {
  Keyed keyed;
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    if (const auto object = state.objects().object_at(thread.object)) {
      keyed.emplace_back(state.objects().integer_field(*object, "tid"), thread.object);
    }
  });
  return keyed;
}

Keyed objects_by_identity_hash(const State& state) {
  Keyed keyed;
  reachable_objects(state).for_each([&](Address address) {
    const uint32_t hash = state.objects().identity_hash(address).value_or(0);
    if (const auto object = hash != 0 ? state.objects().object_at(address) : std::nullopt) {
      keyed.emplace_back(heapreel::hash(object->type->name, hash), address);
    }
  });
  return keyed;
}

// By thread, frame counted from the outermost, and local variable.
Keyed locals_by_place(const State& state) {
  std::unordered_map<Address, uint64_t> frame_counts;
  format::for_each<format::Thread>(state.root_records(), [&](const format::Thread& thread) {
    frame_counts[thread.object] = thread.frames.size() / sizeof(uint64_t);
  });
  Keyed keyed;
  format::for_each<format::Root>(state.root_records(), [&](const format::Root& root) {
    const auto thread = state.objects().object_at(root.thread);
    if (!thread || root.depth < 0 || root.slot < 0) return;
    const uint64_t frame = mix(state.objects().integer_field(*thread, "tid"), frame_counts[root.thread] - root.depth);
    keyed.emplace_back(mix(frame, root.slot), root.object);
  });
  return keyed;
}

}  // namespace

// The work of one Matching. Surer pairs are made first, so that a guess never takes an object that has a better
// partner.
class Matcher {
 public:
  Matcher(Matching& result, const State& before, const State& after)
      : before_(result.before_),
        after_(result.after_),
        old_(before.objects()),
        new_(after.objects()),
        resized_(before.heap_layout()),
        meter_(after.progress(), "matching objects", before_.objects.size(), 1 << 16) {
    const auto anchor = [&](Address a, Address b) { pair_if_alike(a, b, Evidence::kAnchor); };
    join(objects_by_identity_hash(before), objects_by_identity_hash(after), anchor);
    join(threads_by_id(before), threads_by_id(after), anchor);
    // A new loader's class can have an unloaded one's name, and even its address.
    const auto same_class = [&](Address a, Address b) { pair_if_alike(a, b, Evidence::kShape); };
    join(mirrors_by(before, true), mirrors_by(after, true), same_class);
    join(mirrors_by(before, false), mirrors_by(after, false), same_class);
    expand_all();
    join(locals_by_place(before), locals_by_place(after), [&](Address a, Address b) { offer(a, b); });
    settle();
    join(free_by_content(before_, old_), free_by_content(after_, new_), same_class);
    settle();
  }

 private:
  using Pair = std::pair<Address, Address>;

  // An identity hash is set once, and never changes.
  bool hashes_allow(Address a, Address b) const {
    const auto earlier = old_.identity_hash(a);
    const auto later = new_.identity_hash(b);
    return !earlier || !later || *earlier == 0 || *earlier == *later;
  }

  void pair_if_alike(Address a, Address b, Evidence evidence) {
    if (!before_.is_free(a) || !after_.is_free(b) || !hashes_allow(a, b)) return;
    const auto one = old_.object_at(a);
    const auto other = new_.object_at(b);
    if (!one || !other || one->type->name != other->type->name || one->length != other->length) return;
    const uint32_t from = before_.index_of(a);
    const uint32_t to = after_.index_of(b);
    before_.partners[from] = to;
    after_.partners[to] = from;
    before_.evidence[from] = after_.evidence[to] = evidence;
    before_.paired.insert(a);
    after_.paired.insert(b);
    unexpanded_.emplace_back(a, b);
    meter_.advance(1);
  }

  // For two objects that the same slot held. True if that paired them.
  bool pair_if_equal(Address a, Address b, bool& may_have_changed) {
    if (!before_.is_free(a) || !after_.is_free(b)) return false;
    const auto one = old_.object_at(a);
    const auto other = new_.object_at(b);
    if (!one || !other || one->type->name != other->type->name) return false;
    // Classes are paired by name, but int.class and its like have none.
    if (old_.mirrored_class(*one) != nullptr || new_.mirrored_class(*other) != nullptr) return false;
    // A list that grew has a new array with the old elements.
    if (one->length != other->length && resized_.insert(a)) unexpanded_.emplace_back(a, b);
    const Content earlier = content_of(old_, *one);
    const Content later = content_of(new_, *other);
    may_have_changed = earlier.fixed == later.fixed;
    if (earlier.whole == later.whole) pair_if_alike(a, b, Evidence::kShape);
    return !before_.is_free(a);
  }

  bool offer(Address a, Address b) {
    bool may_have_changed = false;
    const bool paired = pair_if_equal(a, b, may_have_changed);
    if (!paired && may_have_changed) changed_.emplace_back(a, b);
    return paired;
  }

  static void add_by_content(Keyed& keyed, const Matching::Side& side, const ObjectReader& reader, Address address) {
    const auto object = side.is_free(address) ? reader.object_at(address) : std::nullopt;
    if (object && object->type->kind != ClassKind::kMirror) {
      keyed.emplace_back(content_of(reader, *object).whole, address);
    }
  }

  static Keyed free_by_content(const Matching::Side& side, const ObjectReader& reader) {
    Keyed keyed;
    for (const Address address : side.objects) add_by_content(keyed, side, reader, address);
    return keyed;
  }

  void expand_elements(const Object& one, const Object& other) {
    Keyed earlier;
    Keyed later;
    for (uint32_t index = 0; index < std::max(one.length, other.length); ++index) {
      const Address a = index < one.length ? target_of(old_, old_.element(one, index)) : Address();
      const Address b = index < other.length ? target_of(new_, new_.element(other, index)) : Address();
      if (offer(a, b)) continue;
      add_by_content(earlier, before_, old_, a);
      add_by_content(later, after_, new_, b);
    }
    // Elements that were shifted, sorted or rehashed.
    join(std::move(earlier), std::move(later), [&](Address a, Address b) { pair_if_alike(a, b, Evidence::kShape); });
  }

  void expand_fields(Pair owners, std::span<const hotspot::FieldInfo* const> earlier,
                     std::span<const hotspot::FieldInfo* const> later) {
    for (size_t index = 0; index < std::min(earlier.size(), later.size()); ++index) {
      if (earlier[index]->type != hotspot::Type::kReference || earlier[index]->name != later[index]->name) continue;
      offer(target_of(old_, ObjectReader::slot_of(owners.first, *earlier[index])),
            target_of(new_, ObjectReader::slot_of(owners.second, *later[index])));
    }
  }

  void expand_all() {
    while (!unexpanded_.empty()) {
      const Pair pair = unexpanded_.back();
      unexpanded_.pop_back();
      const auto one = old_.object_at(pair.first);
      const auto other = new_.object_at(pair.second);
      if (!one || !other) continue;
      if (one->type->element_type == hotspot::Type::kReference) expand_elements(*one, *other);
      expand_fields(pair, one->type->reference_fields, other->type->reference_fields);
      const auto* old_class = old_.mirrored_class(*one);
      const auto* new_class = new_.mirrored_class(*other);
      if (old_class != nullptr && new_class != nullptr) {
        expand_fields(pair, old_class->info->static_fields, new_class->info->static_fields);
        offer(old_class->constants, new_class->constants);
      }
    }
  }

  void settle() {
    for (expand_all(); !changed_.empty(); expand_all()) {
      pair_if_alike(changed_.front().first, changed_.front().second, Evidence::kShape);
      changed_.pop_front();
    }
  }

  Matching::Side& before_;
  Matching::Side& after_;
  const ObjectReader& old_;
  const ObjectReader& new_;
  hotspot::AddressBitmap resized_;
  std::vector<Pair> unexpanded_;
  std::deque<Pair> changed_;  // Held by the same slot, but with different contents.
  ProgressMeter meter_;
};

Matching::Side::Side(const State& state) : reachable(reachable_objects(state)), paired(state.heap_layout()) {
  reachable.for_each([&](Address address) { objects.push_back(address); });
  if (objects.size() >= kNone) throw Error("cannot match states of more than 4 billion objects");
  partners.assign(objects.size(), kNone);
  evidence.assign(objects.size(), Evidence::kShape);
}

uint32_t Matching::Side::index_of(Address address) const {
  return std::lower_bound(objects.begin(), objects.end(), address) - objects.begin();
}

Matching::Matching(const State& before, const State& after) : before_(before), after_(after) {
  const Matcher work(*this, before, after);
}

Counterpart Matching::counterpart(const Side& from, const Side& to, Address address) {
  if (!from.paired.contains(address)) return {{}, Evidence::kShape};
  const uint32_t index = from.index_of(address);
  return {to.objects[from.partners[index]], from.evidence[index]};
}

Address permanent_mirror(const State& from, const hotspot::ClassTable::Entry& type, const State& to) {
  const auto* other = to.classes().find(type.info->klass);
  const bool same = other != nullptr && other->info->name == type.info->name;
  return same && is_permanent(from, type) && is_permanent(to, *other) ? other->mirror : Address();
}

}  // namespace heapreel::analysis
