#include "analysis/history/instance_tracker.h"

#include <algorithm>

#include "analysis/history/changed_elements.h"
#include "analysis/history/state_entries.h"
#include "analysis/identity/tiling.h"
#include "analysis/state/reachability.h"
#include "base/ranges.h"
#include "hotspot/objects/heap_walk.h"

namespace heapreel::analysis {
namespace {

using Ranges = std::vector<AddressRange>;

hotspot::AddressBitmap bitmap_for_all_states(const State& state) {
  format::HeapLayout whole;
  whole.spaces.push_back({state.timeline()->recording().run().heap});
  return hotspot::AddressBitmap(whole);
}

// Each starts with an object, and lies in one space.
Ranges filled_ranges(const State& state) {
  Ranges spaces;
  Ranges gaps;
  for (const format::Space& space : state.heap_layout().spaces) spaces.push_back(space.range);
  for (const format::Gap& gap : state.heap_layout().gaps) gaps.push_back(gap.range);
  return without(spaces, gaps);
}

struct Pauses {
  bool ends_a_marking = false;  // Once G1 has found an object dead, it no longer keeps that object's references right.
  bool cut_in_last = false;     // No thread has run since.
};

Pauses pauses_before(const State& state) {
  const format::Recording& recording = state.timeline()->recording();
  const format::IndexEntry& entry = recording.entry(state.epoch());
  Pauses pauses;
  format::for_each<format::Collection>(
      recording.stream(state.epoch(), format::Stream::kCollections), [&](const format::Collection& each) {
        const bool empties_eden = each.kind != format::CollectionKind::kOther;
        pauses.ends_a_marking |= !empties_eden;
        pauses.cut_in_last = empties_eden && entry.time_ns <= each.end_ns + entry.tracking_ns;
      });
  return pauses;
}

}  // namespace

InstanceTracker::InstanceTracker(const State& anchor, InstanceField field, uint64_t first_epoch)
    : anchor_(anchor),
      field_(std::move(field)),
      heap_(anchor.timeline()->recording().run().heap),
      next_epoch_(std::max(first_epoch, anchor.timeline()->first_epoch())),
      known_(bitmap_for_all_states(anchor)),
      newcomers_(bitmap_for_all_states(anchor)),
      arrivals_(bitmap_for_all_states(anchor)),
      unmatched_(bitmap_for_all_states(anchor)) {}

bool InstanceTracker::advance() {
  const uint64_t last = anchor_.timeline()->last_epoch();
  if (next_epoch_ > last) return false;
  if (anchor_.progress()) anchor_.progress()("reading epochs", next_epoch_, last + 1);
  identity_.reset();
  before_ = std::exchange(now_, std::make_unique<State>(anchor_.timeline(), next_epoch_++));
  if (before_) identity_.emplace(*before_, *now_);
  if (!before_ || &before_->classes() != &now_->classes()) index_fields();

  changed_.clear();
  for (hotspot::AddressBitmap* each : {&newcomers_, &arrivals_, &unmatched_}) *each = bitmap_for_all_states(anchor_);
  if (fields_.empty()) {
    forget(heap_);
    unread_.clear();
  } else {
    compare_states();
  }
  return true;
}

bool InstanceTracker::has_collections() const {
  return anchor_.timeline()->recording().entry(now_->epoch()).has(format::Stream::kCollections);
}

void InstanceTracker::index_fields() {
  fields_.clear();
  for (const auto* type : now_->classes().all()) {
    const hotspot::FieldInfo* field = field_.in(*type->info);
    if (field == nullptr) continue;
    fields_.emplace(type->info.get(), field);
    greatest_offset_ = std::max(greatest_offset_, field->offset);
    has_references_ |= field->type == hotspot::Type::kReference;
  }
}

std::optional<hotspot::Slot> InstanceTracker::slot_in(const State& state, Address object) const {
  const auto found = state.objects().object_at(object);
  if (!found) return std::nullopt;
  const auto indexed = fields_.find(found->type);
  const hotspot::FieldInfo* field = indexed != fields_.end() ? indexed->second : field_.in(*found->type);
  return field != nullptr ? std::optional(hotspot::ObjectReader::slot_of(object, *field)) : std::nullopt;
}

HistoryEntry::Instance InstanceTracker::instance_at(Address in_before, Address in_now) const {
  const State& state = in_now ? *now_ : *before_;
  const Address address = in_now ? in_now : in_before;
  const auto object = state.objects().object_at(address);
  return {object ? object->type->name : field_.class_name, address, state.epoch()};
}

Rerun InstanceTracker::rerun_for(const HistoryEntry& entry) const {
  return {{"--trace", field_.text()}, entry.after_gap ? choose_rerun(*now_, "", Obstacle::kStopped).advice : ""};
}

void InstanceTracker::compare_states() {
  const auto moves = has_collections() ? anchor_.timeline()->relocations(now_->epoch()) : nullptr;
  hides_moves_ = !before_ || (moves && (moves->has_full_collection() || moves->loses_objects()));
  const Pauses pauses = moves ? pauses_before(*now_) : Pauses();
  may_dangle_ = has_references_ && pauses.ends_a_marking;
  cut_in_pause_ = pauses.cut_in_last;

  const Ranges filled = filled_ranges(*now_);
  const Ranges filled_before = before_ ? filled_ranges(*before_) : Ranges();
  const Ranges reused = before_ ? reused_ranges(*now_) : Ranges();
  const Ranges fresh = without(filled, without(filled_before, reused));
  const Ranges left = without(filled_before, without(filled, fresh));

  const bool knew_any = static_cast<bool>(known_.first_in(heap_));
  std::vector<AddressPair> moved;
  const auto meet = [&](Address owner) {
    if (!knew_any) return arrive(owner, Evidence::kExact);
    const Address origin = identity_->expected_before(owner);
    if (known_.contains(origin)) return moved.push_back({origin, owner});
    arrive(owner, hides_moves_ ? identity_->backward(owner).evidence : Evidence::kExact);
  };
  for (const AddressRange& range : without(std::exchange(unread_, {}), left)) {
    walk(range, false, [&](Address owner) {
      if (!known_.contains(owner)) arrive(owner, Evidence::kExact);
    });
  }
  for (const AddressRange& range : fresh) walk(range, true, meet);
  std::ranges::sort(unread_, {}, &AddressRange::begin);

  for (const AddressRange& range : left) forget(range);
  if (before_) {
    compare_in_place(reused);
    Tiling(*before_, *now_).sort(moved);
  }
  for (const auto& [origin, owner] : moved) {
    const Counterpart found = identity_->backward(owner);
    if (!found.address) {
      arrive(owner, found.evidence);
      continue;
    }
    known_.insert(owner);
    compare(origin, owner, found.evidence);
  }
  std::ranges::sort(changed_, {}, &Difference::owner);

  // Only now, as until here `known_` has told of the state before.
  newcomers_.for_each([&](Address owner) {
    known_.insert(owner);
    const auto slot = has_references_ ? slot_in(*now_, owner) : std::nullopt;
    if (slot) note_target(owner, now_->objects().read(*slot).value_or(hotspot::Value{}));
  });
}

// The allocation that set off a collection is handed its block before the pause ends, and clears it only afterwards.
// Until then the block holds what eden held there before.
bool InstanceTracker::may_be_leftover(const hotspot::Object& object) const {
  if (cut_in_pause_ || hotspot::ObjectModel::is_forwarded(now_->memory().load_or_zero<uint64_t>(object.address)))
    return true;
  if (!known_.contains(object.address)) return false;
  for (Address word = object.address; word < object.range().end; word += kWordSize) {
    if (now_->memory().load_or_zero<uint64_t>(word) != before_->memory().load_or_zero<uint64_t>(word)) return false;
  }
  return true;
}

void InstanceTracker::walk(AddressRange range, bool is_fresh, FunctionRef<void(Address)> visit) {
  const hotspot::ObjectReader& reader = now_->objects();
  const format::Space& space = *reader.space_of(range.begin);
  const bool was_emptied = is_fresh && space.kind == format::SpaceKind::kEden && has_collections();
  bool is_unfinished = was_emptied && cut_in_pause_;
  const hotspot::ClassInfo* recent_type = nullptr;
  bool is_instance = false;
  const auto walk_from = [&](Address start, const hotspot::AddressBitmap* known_starts) {
    return walk_space(reader, {{start, range.end}}, known_starts, [&](const hotspot::Object& object) {
      if (std::exchange(recent_type, object.type) != object.type) is_instance = fields_.contains(object.type);
      if (!is_instance) return true;
      const bool is_leftover =
          was_emptied && may_be_leftover(object) && !reachable_objects(*now_).contains(object.address);
      is_unfinished |= is_leftover;
      if (!is_leftover) visit(object.address);
      return true;
    });
  };
  // Only a trace of the whole heap tells where the objects go on after bytes that are none, so that is a last resort.
  std::vector<hotspot::Skipped> skipped = walk_from(range.begin, nullptr);
  const bool may_go_on = is_fresh && (hides_moves_ || !was_emptied || !cut_in_pause_);
  if (!skipped.empty() && may_go_on) skipped = walk_from(skipped.front().range.begin, &reachable_objects(*now_));
  if (is_unfinished) return unread_.push_back(range);
  if (!space.young()) return;
  for (const hotspot::Skipped& each : skipped) unread_.push_back(each.range);
}

void InstanceTracker::compare_in_place(const Ranges& reused) {
  std::vector<Address> pages;
  for (const format::StoredRun& run : anchor_.timeline()->recording().stored_runs(now_->epoch())) {
    for (Address page = (run.range.begin - greatest_offset_).page_floor(); page < run.range.end; page += kPageSize) {
      if (known_.first_in({page, page + kPageSize})) pages.push_back(page);
    }
  }
  // A reference can change and keep its bytes, if another object takes its target's place.
  if (!reused.empty()) {
    for (const auto& [page, targets] : targets_) {
      if (any_overlaps(reused, targets)) pages.push_back(page);
    }
  }
  std::ranges::sort(pages);
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());

  for (const Address page : pages) {
    targets_.erase(page);
    const Address end = page + kPageSize;
    for (Address owner = known_.first_in({page, end}); owner; owner = known_.first_in({owner + kWordSize, end})) {
      compare(owner, owner, Evidence::kExact);
    }
  }
}

bool InstanceTracker::is_dead_and_old(Address owner) const {
  return !now_->objects().space_of(owner)->young() && !reachable_objects(*now_).contains(owner);
}

void InstanceTracker::arrive(Address owner, Evidence evidence) {
  newcomers_.insert(owner);
  if ((hides_moves_ || may_dangle_) && is_dead_and_old(owner)) return;
  arrivals_.insert(owner);
  if (evidence != Evidence::kExact) unmatched_.insert(owner);
}

void InstanceTracker::compare(Address in_before, Address in_now, Evidence evidence) {
  const auto slot = slot_in(*now_, in_now);
  const auto later = slot ? now_->objects().read(*slot) : std::nullopt;
  const auto earlier = slot ? before_->objects().read({in_before + slot->field->offset, slot->type}) : std::nullopt;
  // The collector has put a filler there, or has unloaded its class.
  if (!earlier || !later) return known_.erase(in_now);
  note_target(in_now, *later);

  const bool is_same = *earlier == *later;
  if (is_same && (!later->is_reference() || !later->address() || !has_collections())) return;
  if (later->is_reference() && earlier->address()) {
    const Whereabouts target = identity_->recorded_after(earlier->address());
    if (target.known() && target.address == later->address()) return;
  }
  const auto change = change_between(*before_, *now_, *identity_, *earlier, *later);
  if (!change) return;
  // A dead object's reference stays behind when its target moves, and would do so at every collection.
  if (is_same && !reachable_objects(*now_).contains(in_now)) return known_.erase(in_now);
  if (may_dangle_ && later->is_reference() && is_dead_and_old(in_now)) return;
  changed_.push_back({in_now, earlier, std::max(evidence, *change)});
}

void InstanceTracker::note_target(Address owner, hotspot::Value value) {
  if (!value.is_reference() || !value.address()) return;
  const Address target = value.address();
  AddressRange& targets = targets_.try_emplace(owner.page_floor(), AddressRange{target, target}).first->second;
  targets = {std::min(targets.begin, target), std::max(targets.end, target + 1)};
}

void InstanceTracker::forget(AddressRange range) {
  for (Address owner = known_.first_in(range); owner; owner = known_.first_in({owner, range.end})) known_.erase(owner);
}

void InstanceTracker::for_each_difference(FunctionRef<bool(const Difference&)> visit) const {
  if (!std::ranges::all_of(changed_, visit)) return;
  for (Address owner = arrivals_.first_in(heap_); owner; owner = arrivals_.first_in({owner + kWordSize, heap_.end})) {
    if (!visit({owner, std::nullopt, unmatched_.contains(owner) ? Evidence::kShape : Evidence::kExact})) return;
  }
}

}  // namespace heapreel::analysis
