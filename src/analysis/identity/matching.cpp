#include "analysis/identity/matching.h"

#include <algorithm>
#include <deque>

#include "analysis/identity/match_keys.h"
#include "analysis/state/progress_meter.h"
#include "analysis/state/reachability.h"

namespace heapreel::analysis {
namespace {

using hotspot::ClassKind;
using hotspot::Object;
using hotspot::ObjectReader;
using hotspot::Slot;
using hotspot::Value;

// Two sets of objects of this size fit in the cache together.
constexpr uint64_t kMaxUntiledBytes = 4 << 20;

Address target_of(const ObjectReader& reader, const Slot& slot) {
  return reader.read(slot).value_or(Value{}).address();
}

Keyed mirrors_by(const State& state, FunctionRef<uint64_t(const hotspot::ClassTable::Entry&)> detail) {
  Keyed keyed;
  for (const auto* type : state.classes().all())
    keyed.emplace_back(class_key(*type->info, detail(*type)), type->mirror);
  return keyed;
}

Address loader_of(const State& state, const hotspot::ClassTable::Entry& type) {
  const auto loader = state.objects().loader_of(type.mirror);
  return loader ? loader->address : Address();
}

}  // namespace

// The work of one Matching. Surer pairs are made first, so that a guess never takes an object that has a better
// partner.
class Matcher {
 public:
  Matcher(Matching& result, const State& before, const State& after, bool same_process)
      : before_(result.before_),
        after_(result.after_),
        old_(before.objects()),
        new_(after.objects()),
        same_process_(same_process),
        resized_(before.heap_layout()),
        tiling_(std::max(before_.bytes, after_.bytes) > kMaxUntiledBytes ? Tiling(before, after) : Tiling()),
        steps_(tiling_),
        meter_(after.progress(), "matching objects", before_.objects.size(), 1 << 16) {
    const ThreadKey thread_key = same_process ? ThreadKey::kId : ThreadKey::kName;
    if (same_process) pair_all(objects_by_identity_hash(before), objects_by_identity_hash(after), Evidence::kAnchor);
    pair_all(threads_by(before, thread_key), threads_by(after, thread_key), Evidence::kAnchor);
    // A new loader's class can have an unloaded one's name, and even its address.
    const auto address = [](const hotspot::ClassTable::Entry& type) { return type.info->klass.value; };
    const auto nothing = [](const hotspot::ClassTable::Entry&) { return uint64_t{0}; };
    if (same_process) pair_all(mirrors_by(before, address), mirrors_by(after, address), Evidence::kShape);
    pair_all(mirrors_by(before, nothing), mirrors_by(after, nothing), Evidence::kShape);
    if (!same_process) settle_program_first();
    expand_all();
    for (const auto& [a, b] : join(locals_by_place(before, thread_key), locals_by_place(after, thread_key))) {
      offer_in_turn(a, b);
    }
    settle();
    if (!same_process) pair_classes_by_loader(before, after);
    pair_all(free_by_content(before_, old_, before_.objects), free_by_content(after_, new_, after_.objects),
             Evidence::kShape);
    settle();
  }

 private:
  struct Step {
    AddressPair pair;
    bool is_offer = false;  // Else the two are paired, and what they hold is yet to be offered.
  };

  // An identity hash is set once, and never changes.
  bool hashes_allow(Address a, Address b) const {
    if (!same_process_) return true;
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
    steps_.add({a, b}, {{a, b}});
    meter_.advance(1);
  }

  void pair_all(Keyed earlier, Keyed later, Evidence evidence) {
    std::vector<AddressPair> pairs = join(std::move(earlier), std::move(later));
    tiling_.sort(pairs);
    for (const auto& [a, b] : pairs) pair_if_alike(a, b, evidence);
  }

  // The JDK lists many of the program's objects in the order in which they were made, and that differs between runs.
  void settle_program_first() {
    put_off_.emplace();
    settle();
    const std::vector<AddressPair> pairs = std::move(*put_off_);
    put_off_.reset();
    for (const AddressPair& pair : pairs) steps_.add(pair, {pair});
  }

  // For a name that several loaders define.
  void pair_classes_by_loader(const State& before, const State& after) {
    const auto paired_loader = [&](const hotspot::ClassTable::Entry& type) {
      const Address loader = loader_of(before, type);
      return before_.is_free(loader) ? UINT64_MAX : Matching::counterpart(before_, after_, loader).address.value;
    };
    const auto loader = [&](const hotspot::ClassTable::Entry& type) { return loader_of(after, type).value; };
    pair_all(mirrors_by(before, paired_loader), mirrors_by(after, loader), Evidence::kShape);
    settle();
  }

  static Content content(const Matching::Side& side, const ObjectReader& reader, const Object& object) {
    return content_of(reader, object, [&](Address target) {
      return target && (side.values.contains(target) || !side.reachable.contains(target));
    });
  }

  // For two objects that the same slot held.
  void offer(Address a, Address b, bool may_have_changed = true) {
    if (!before_.is_free(a) || !after_.is_free(b)) return;
    const auto one = old_.object_at(a);
    const auto other = new_.object_at(b);
    if (!one || !other || one->type->name != other->type->name) return;
    // Classes are paired by name, but int.class and its like have none.
    if (old_.mirrored_class(*one) != nullptr || new_.mirrored_class(*other) != nullptr) return;
    // A list that grew has a new array with the old elements.
    if (one->length != other->length && resized_.insert(a)) steps_.add({a, b}, {{a, b}});
    const Content earlier = content(before_, old_, *one);
    const Content later = content(after_, new_, *other);
    if (earlier.whole == later.whole) pair_if_alike(a, b, Evidence::kShape);
    if (may_have_changed && before_.is_free(a) && earlier.fixed == later.fixed) changed_.emplace_back(a, b);
  }

  // False if the offer has to wait.
  bool offer_in_turn(Address a, Address b) {
    const bool waits = before_.is_free(a) && after_.is_free(b) && !steps_.is_at_hand({a, b});
    if (waits) {
      steps_.add({a, b}, {{a, b}, true});
    } else {
      offer(a, b);
    }
    return !waits;
  }

  // The addresses are in order.
  static Keyed free_by_content(const Matching::Side& side, const ObjectReader& reader,
                               std::span<const Address> addresses) {
    Keyed keyed;
    for (const Address address : addresses) {
      const auto object = side.is_free(address) ? reader.object_at(address) : std::nullopt;
      if (object && object->type->kind != ClassKind::kMirror) {
        keyed.emplace_back(content(side, reader, *object).whole, address);
      }
    }
    return keyed;
  }

  static Keyed free_elements(const Matching::Side& side, const ObjectReader& reader, const Object& array) {
    std::vector<Address> elements;
    for (uint32_t index = 0; index < array.length; ++index) {
      const Address element = target_of(reader, reader.element(array, index));
      if (side.is_free(element)) elements.push_back(element);
    }
    std::sort(elements.begin(), elements.end());
    return free_by_content(side, reader, elements);
  }

  // Elements that were shifted, sorted or rehashed.
  void pair_displaced(const Object& one, const Object& other) {
    Keyed earlier = free_elements(before_, old_, one);
    if (!earlier.empty()) pair_all(std::move(earlier), free_elements(after_, new_, other), Evidence::kShape);
  }

  void expand_elements(const Object& one, const Object& other) {
    bool all_offered = true;
    for (uint32_t index = 0; index < std::min(one.length, other.length); ++index) {
      all_offered &=
          offer_in_turn(target_of(old_, old_.element(one, index)), target_of(new_, new_.element(other, index)));
    }
    if (all_offered) return pair_displaced(one, other);
    waiting_arrays_.emplace_back(one, other);
  }

  void expand_fields(AddressPair owners, std::span<const hotspot::FieldInfo* const> earlier,
                     std::span<const hotspot::FieldInfo* const> later) {
    for (size_t index = 0; index < std::min(earlier.size(), later.size()); ++index) {
      if (earlier[index]->type != hotspot::Type::kReference || earlier[index]->name != later[index]->name) continue;
      offer_in_turn(target_of(old_, ObjectReader::slot_of(owners.first, *earlier[index])),
                    target_of(new_, ObjectReader::slot_of(owners.second, *later[index])));
    }
  }

  // Whether two runs' entries of a map have only an identity hash in common.
  bool meet_by_chance(const Object& one, const Object& other) {
    const Address a = same_process_ ? Address() : identity_key_of(old_, one);
    if (!a) return false;
    const Address b = identity_key_of(new_, other);
    offer(a, b, false);
    return !b || Matching::counterpart(before_, after_, a).address != b;
  }

  void expand(AddressPair pair) {
    const auto one = old_.object_at(pair.first);
    const auto other = new_.object_at(pair.second);
    if (!one || !other) return;
    const auto* old_class = old_.mirrored_class(*one);
    const auto* new_class = new_.mirrored_class(*other);
    const bool is_class = old_class != nullptr && new_class != nullptr;
    const auto expand_statics = [&] {
      expand_fields(pair, old_class->info->static_fields, new_class->info->static_fields);
    };
    if (put_off_ && (is_class || one->type->kind == ClassKind::kLoader || one->type->extends("java.lang.Thread"))) {
      if (is_class && old_.object_field(*one, "classLoader")) expand_statics();
      return put_off_->push_back(pair);
    }
    if (meet_by_chance(*one, *other)) {
      offer_in_turn(old_.field(*one, "next").value_or(Value{}).address(),
                    new_.field(*other, "next").value_or(Value{}).address());
      return;
    }
    if (one->type->element_type == hotspot::Type::kReference) expand_elements(*one, *other);
    expand_fields(pair, one->type->reference_fields, other->type->reference_fields);
    if (!is_class) return;
    expand_statics();
    offer_in_turn(old_class->constants, new_class->constants);
  }

  void take_steps() {
    while (const auto step = steps_.take()) {
      if (step->is_offer) {
        offer(step->pair.first, step->pair.second);
      } else {
        expand(step->pair);
      }
    }
  }

  void expand_all() {
    for (take_steps(); !waiting_arrays_.empty(); take_steps()) {
      for (const auto& [one, other] : std::exchange(waiting_arrays_, {})) pair_displaced(one, other);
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
  const bool same_process_;
  hotspot::AddressBitmap resized_;
  const Tiling tiling_;
  TiledQueue<Step> steps_;
  std::vector<std::pair<Object, Object>> waiting_arrays_;  // Some offers of their elements are in `steps_`.
  std::deque<AddressPair> changed_;                        // Held by the same slot, but with different contents.
  std::optional<std::vector<AddressPair>> put_off_;  // While the program comes first: the pairs that lead into the JDK.
  ProgressMeter meter_;
};

Matching::Side::Side(const State& state)
    : reachable(reachable_objects(state)), values(state.heap_layout()), paired(state.heap_layout()) {
  reachable.for_each([&](Address address) {
    objects.push_back(address);
    const auto object = state.objects().object_at(address);
    if (!object) return;
    bytes += object->size;
    if (object->type->kind == ClassKind::kString || object->type->kind == ClassKind::kBox) values.insert(address);
  });
  if (objects.size() >= kNone) throw Error("cannot match states of more than 4 billion objects");
  partners.assign(objects.size(), kNone);
  evidence.assign(objects.size(), Evidence::kShape);
}

uint32_t Matching::Side::index_of(Address address) const {
  return std::lower_bound(objects.begin(), objects.end(), address) - objects.begin();
}

Matching::Matching(const State& before, const State& after, bool same_process) : before_(before), after_(after) {
  const Matcher work(*this, before, after, same_process);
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
