#include "analysis/traces/store_replay.h"

#include <algorithm>

#include "analysis/identity/identity.h"

namespace heapreel::analysis {
namespace {

using hotspot::Value;

constexpr size_t kPrefetchedStores = 16;
// The states are read in the order of the stores, which is cheap only for a few slots.
constexpr uint32_t kManySlots = 1024;
// A probe has no fence, so the CPU may take its stamp before it has read the old value or shown the new one to others.
constexpr uint64_t kStampLeadNs = 10'000;
constexpr uint32_t kEpochStart = Relocations::kEpochStart;
constexpr uint32_t kEpochEnd = Relocations::kEpochEnd;

// Whether the slot may really hold what another thread stored just before its last logged store.
bool ends_in_race(const TracedSlot& slot) {
  return slot.was_raced || slot.rival_age_ns <= kStampLeadNs;
}

// A store is made at some time after its thread's previous entry, so it may come before those logged since.
bool may_precede_rival(const TracedStore& store, const TracedSlot& slot) {
  const std::optional<uint64_t> rival_ns = slot.last_rival_ns(store.lane);
  return rival_ns && *rival_ns + kStampLeadNs >= store.earlier_ns;
}

// Whether the store can have found a value that the slot held before, as another thread was storing meanwhile.
bool overlaps_earlier_store(const TracedStore& store, const TracedSlot& slot) {
  return (ends_in_race(slot) || may_precede_rival(store, slot)) && slot.may_have_held(store.old.bits);
}

std::optional<hotspot::Object> instance_at(const State& state, Address address, const TracedClass& type) {
  const auto object = state.objects().object_at(address);
  return object && object->type->klass == type.record.klass ? object : std::nullopt;
}

}  // namespace

const char* reason_for_untraced_change(const format::IndexEntry& epoch) {
  if (epoch.lost_stores != 0) return "no traced store made it, but some were lost in this epoch, as the log was full";
  return "no traced store made it: it came from reflection, Unsafe, a VarHandle, JNI, arraycopy or code with no probes";
}

const char* reason_for_change_with_no_store(const State& after, Address owner) {
  if (after.timeline()->relocations(after.epoch())->backward(owner).kind == Whereabouts::Kind::kUnknown)
    return "no traced store is known to have made it, but a collection hides where its object was before";
  return reason_for_untraced_change(after.timeline()->recording().entry(after.epoch()));
}

class StoreReplay::Run {
 public:
  Run(StoreReplay& replay, const State* before, const State& after, StoreFilter filter)
      : replay_(replay),
        slots_(replay.slots_),
        late_(replay.late_),
        before_(before),
        after_(after),
        filter_(std::move(filter)),
        entry_(after.timeline()->recording().entry(after.epoch())),
        moves_(after.timeline()->relocations(after.epoch())),
        trace_(late_.begin_epoch(after.epoch())),
        merge_(*trace_, filter_) {}

  const Step* next() {
    while (collections_ != kEpochEnd) {
      const TracedStore* const store = waiting_ != nullptr ? std::exchange(waiting_, nullptr) : merge_.next();
      if (store == nullptr || store->collections != collections_)
        move_slots(store != nullptr ? store->collections : kEpochEnd);
      if (store != nullptr && !late_.was_taken(*store)) return replay(*store);
    }
    for (; next_late_store_ < late_stores().size(); ++next_late_store_) {
      if (const Step* const step = replay_towards(late_stores()[next_late_store_])) return step;
    }
    return nullptr;
  }

  void compare_with_state(FunctionRef<void(const Ending&)> end) {
    slots_.keep_if([&](TracedSlot& slot) {
      if (!slot.is_stored) {
        // A stalled thread may yet log a store that raced with its last ones.
        slot.is_stale = true;
        return slot.rival_age_ns != TracedSlot::kLongAgo && slot.last_ns + LateStores::kLongestStallNs > entry_.time_ns;
      }
      const auto owner = after_.objects().object_at(slot.owner);
      if (!owner || owner->type->klass != klass_of_[slot.owner_class] || slot.offset >= owner->size) return false;
      const auto held = after_.objects().read({slot.owner + slot.offset, slot.type});
      if (!held) return false;
      end({*owner, slot,
           !slot.is_known                                         ? Outcome::kCannotTell
           : held->bits == slot.bits                              ? Outcome::kExplained
           : ends_in_race(slot) && slot.may_have_held(held->bits) ? Outcome::kRaced
                                                                  : Outcome::kUnexplained});
      slot.bits = held->bits;
      slot.is_known = true;
      slot.is_stored = slot.was_raced = false;
      return true;
    });
    replay_.next_epoch_ = after_.epoch() + 1;
  }

 private:
  void move_slots(uint32_t collections) {
    slots_.keep_if([&](TracedSlot& slot) {
      const Whereabouts place = moves_->forward(slot.owner, collections_, collections);
      slot.owner = place.address;
      if (slot.type == hotspot::Type::kReference && place.known()) {
        const auto value = moved_value(*moves_, Value::of(Address(slot.bits)), collections_, collections);
        slot.is_known &= value.has_value();
        slot.bits = value.value_or(Value{}).bits;
        // Its earlier referents may have moved too.
        if (collections_ != kEpochStart || collections > first_collections_) slot.held_values = UINT64_MAX;
      }
      return place.known();
    });
    collections_ = collections;
  }

  TracedSlot& slot_of(const TracedStore& store) {
    TracedSlot* slot = slots_.find(store.owner, store.offset);
    if (slot == nullptr) slot = &slots_.add({.owner = store.owner, .offset = store.offset, .is_stale = true});
    if (slot->is_stale) read_from_earlier_state(*slot, store);
    return *slot;
  }

  void read_from_earlier_state(TracedSlot& slot, const TracedStore& store) const {
    slot.type = store.value.type;
    slot.bits = 0;
    slot.is_stale = slot.is_known = slot.is_new = false;
    const Whereabouts start = moves_->backward(store.owner, collections_);
    if (before_ == nullptr || start.kind == Whereabouts::Kind::kUnknown) return;
    if (const auto owner = start.known() ? instance_at(*before_, start.address, *store.owner_class) : std::nullopt) {
      const auto held = before_->objects().read({owner->address + slot.offset, slot.type});
      const auto value = held ? moved_value(*moves_, *held, kEpochStart, collections_) : std::nullopt;
      slot.is_known = value.has_value();
      slot.bits = value.value_or(Value{}).bits;
    } else if (!moves_->loses_objects()) {
      slot.is_known = slot.is_new = true;
    }
    slot.hold(slot.bits);
  }

  const Step* apply(const TracedStore& store, const std::shared_ptr<const TraceNames>& names, TracedSlot& slot,
                    bool is_unseen, bool is_raced) {
    if (!slot.is_stored) slot.number = ++stored_slots_;
    if (stored_slots_ == kManySlots) after_.timeline()->expect_scattered_reads();
    step_ = {&store, &names, slot, is_unseen, is_raced, store.instant(after_.epoch())};
    // Finding another thread's value settles the order, unless that store's own place is in doubt.
    slot.was_raced = is_raced || ((slot.was_raced || store.lane == slot.last_lane) && may_precede_rival(store, slot));
    slot.hold(store.value.bits);
    slot.bits = store.value.bits;
    slot.note_store(store.lane, store.time_ns);
    slot.owner_class = store.owner_class->record.id;
    if (!slot.is_stored) klass_of_[slot.owner_class] = store.owner_class->record.klass;
    slot.is_known = slot.is_stored = true;
    slot.is_new = false;
    return &step_;
  }

  bool is_to_same_slot(const TracedStore& other, const TracedStore& store) const {
    return other.offset == store.offset &&
           moved_value(*moves_, Value::of(store.owner), store.collections, other.collections) == Value::of(other.owner);
  }

  // Whether another thread's store, which is logged later, put there what this one found.
  bool may_have_come_first(const TracedStore& other, const TracedStore& store) const {
    return other.earlier_ns <= store.time_ns + kStampLeadNs && is_to_same_slot(other, store) &&
           moved_value(*moves_, store.old, store.collections, other.collections).value_or(other.value) == other.value;
  }

  // Whether another thread stores to the slot about then, in a way that can explain what this store found.
  bool is_in_race(const TracedStore& store, const TracedSlot& slot) {
    if (overlaps_earlier_store(store, slot)) return true;
    const uint64_t latest_ns = store.time_ns + kStampLeadNs;
    const auto comes_first = [&](const TracedStore& other) { return may_have_come_first(other, store); };
    const auto is_rival = [&](const TracedStore& other) {
      return comes_first(other) || (other.time_ns <= latest_ns && is_to_same_slot(other, store));
    };
    return merge_.has_rival(latest_ns, is_rival) ||
           std::ranges::any_of(late_stores(), comes_first, &LateStores::Candidate::store);
  }

  const Step* replay(const TracedStore& store) {
    // Most of the time goes on waiting for slots to come from memory.
    if (const TracedStore* later = merge_.ahead(kPrefetchedStores)) slots_.prefetch_index(later->owner + later->offset);
    if (const TracedStore* soon = merge_.ahead(kPrefetchedStores / 2)) slots_.prefetch_slot(soon->owner + soon->offset);
    TracedSlot& slot = slot_of(store);
    if (!slot.is_known || slot.bits == store.old.bits) return apply(store, trace_->names(), slot, false, false);

    // A thread may have been held up between its store and its probe. The values then show the true order.
    const auto comes_first = [&](const TracedStore& other) { return may_have_come_first(other, store); };
    const TracedStore* const head = merge_.find_head(comes_first);
    if (head != nullptr && head->collections == collections_ && head->old.bits == slot.bits) {
      overtaken_ = *head;
      overtaken_.time_ns = store.time_ns;
      merge_.skip(*head);
      waiting_ = &store;
      apply(overtaken_, trace_->names(), slot, false, false);
      step_.instant = store.instant(after_.epoch()).in_phase(Instant::Phase::kOvertaken);
      return &step_;
    }

    // A state may fall between such a store and its entry.
    const bool is_early =
        !slot.is_stored && store.old.bits == 0 && slot.bits == store.value.bits && store.site->may_log_late;
    const bool is_raced = is_in_race(store, slot);
    return apply(store, trace_->names(), slot, !is_early && !is_raced, !is_early && is_raced);
  }

  const std::vector<LateStores::Candidate>& late_stores() {
    if (!late_stores_) late_stores_ = late_.candidates(filter_);
    return *late_stores_;
  }

  // Whether the earlier state has what a late store replaced. No log names its object, so a full collection loses it.
  bool matches_earlier_state(const TracedStore& store) {
    if (before_ == nullptr) return false;
    if (!identity_) identity_.emplace(*before_, after_);
    const Address owner = identity_->backward(store.owner).address;
    const auto held = owner ? before_->objects().read({owner + store.offset, store.value.type}) : std::nullopt;
    if (!held || !held->is_reference() || !held->address()) return held == store.old;
    return store.old.address() && identity_->forward(held->address()).address == store.old.address();
  }

  const Step* take(const LateStores::Candidate& late, TracedSlot& slot, bool is_raced) {
    late_.take(late);
    apply(late.store, late.logged_in->names(), slot, false, is_raced);
    step_.instant = {after_.epoch(), entry_.collections, entry_.time_ns, Instant::kLateLane, taken_late_stores_++};
    return &step_;
  }

  // If the later state has this store's value, and nothing else explains that, gives the next late store on the way.
  const Step* replay_towards(const LateStores::Candidate& last) {
    const TracedStore& store = last.store;
    if (late_.is_taken(last) || store.old == store.value || !instance_at(after_, store.owner, *store.owner_class) ||
        after_.objects().read({store.owner + store.offset, store.value.type}) != store.value) {
      return nullptr;
    }
    TracedSlot& slot = slot_of(store);
    if (!slot.is_known) return !slot.is_stored && matches_earlier_state(store) ? take(last, slot, false) : nullptr;
    if (slot.bits == store.value.bits) return nullptr;
    if (slot.bits == store.old.bits) return take(last, slot, false);

    const LateStores::Candidate* next = nullptr;
    bool follows_late_store = false;
    for (const LateStores::Candidate& other : late_stores()) {
      if (&other == &last || late_.is_taken(other) || !is_to_same_slot(other.store, store)) continue;
      follows_late_store |= other.store.value == store.old;
      if (other.store.old.bits == slot.bits) next = &other;
    }
    if (follows_late_store && next != nullptr) return take(*next, slot, false);
    return follows_late_store || overlaps_earlier_store(store, slot) ? take(last, slot, true) : nullptr;
  }

  StoreReplay& replay_;
  TracedSlots& slots_;
  LateStores& late_;
  const State* before_;
  const State& after_;
  const StoreFilter filter_;
  const format::IndexEntry& entry_;
  const std::shared_ptr<const Relocations> moves_;
  const std::shared_ptr<const EpochTrace> trace_;
  StoreMerge merge_;
  const uint32_t first_collections_ =
      before_ == nullptr ? 0 : after_.timeline()->recording().entry(before_->epoch()).collections;
  uint32_t collections_ = kEpochStart;  // As of which the slots' addresses are.
  std::unordered_map<uint32_t, Address> klass_of_;
  uint32_t stored_slots_ = 0;
  Step step_;
  TracedStore overtaken_;
  const TracedStore* waiting_ = nullptr;  // It comes after that one.

  size_t next_late_store_ = 0;
  uint64_t taken_late_stores_ = 0;
  std::optional<Identity> identity_;
  std::optional<std::vector<LateStores::Candidate>> late_stores_;
};

StoreReplay::StoreReplay(std::shared_ptr<Timeline> timeline) : timeline_(std::move(timeline)) {}

StoreReplay::~StoreReplay() = default;

void StoreReplay::start(const State* before, const State& after, StoreFilter filter) {
  run_.reset();
  if (std::exchange(next_epoch_, 0) != after.epoch()) {
    slots_ = {};
    late_.forget_taken();
  }
  if (timeline_->recording().entry(after.epoch()).has(format::Stream::kTraceNames))
    run_ = std::make_unique<Run>(*this, before, after, std::move(filter));
}

const StoreReplay::Step* StoreReplay::next() {
  return run_ ? run_->next() : nullptr;
}

void StoreReplay::finish(FunctionRef<void(const Ending&)> end) {
  if (const std::unique_ptr<Run> run = std::move(run_)) run->compare_with_state(end);
}

std::function<std::span<const Address>(uint32_t)> StoreReplay::follow(uint64_t epoch, std::vector<Address> in_before,
                                                                      std::vector<Address> in_after) const {
  return [timeline = timeline_, epoch, in_before = std::move(in_before), in_after = std::move(in_after),
          moves = std::shared_ptr<const Relocations>(),
          known = std::map<uint32_t, std::vector<Address>>()](uint32_t collections) mutable {
    const auto [entry, is_new] = known.try_emplace(collections);
    std::vector<Address>& addresses = entry->second;
    if (is_new) {
      if (!moves) moves = timeline->relocations(epoch);
      for (const Address address : in_before)
        addresses.push_back(moves->forward(address, kEpochStart, collections).address);
      for (const Address address : in_after)
        addresses.push_back(moves->backward(address, kEpochEnd, collections).address);
      std::erase(addresses, Address());
      std::ranges::sort(addresses);
      addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    }
    return std::span<const Address>(addresses);
  };
}

}  // namespace heapreel::analysis
