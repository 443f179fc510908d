#include "preload/collection_tracker.h"

#include <algorithm>

namespace heapreel::preload {
namespace {

using format::CollectionKind;
using format::Space;
using format::SpaceKind;
using format::Tracking;

constexpr uint64_t kForwardedTag = 3;

const Space* space_at(std::span<const Space> spaces, Address address) {
  const auto space =
      std::partition_point(spaces.begin(), spaces.end(), [&](const Space& each) { return each.range.end <= address; });
  return space != spaces.end() && space->range.contains(address) ? &*space : nullptr;
}

uint64_t total_size(std::span<const Space> spaces) {
  uint64_t size = 0;
  for (const Space& space : spaces) size += space.range.size();
  return size;
}

}  // namespace

bool CollectionTracker::survives_in_place(const Space& space, Spaces after) const {
  const Space* const same = space_at(after, space.range.begin);
  if (same == nullptr || same->kind != space.kind || same->range.begin != space.range.begin) return false;
  if (space.kind != SpaceKind::kHumongous) return same->range.end >= space.range.end;
  // The allocation that caused the pause often takes a dead one's place, and has no header yet.
  return same->range == space.range && objects_.klass_of(space.range.begin);
}

void CollectionTracker::vacate(AddressRange range, Tracking tracking) {
  if (!range.empty()) collections_.put(format::Vacated{collection_.number, range, tracking});
}

void CollectionTracker::note_unannounced_frees(Spaces now) {
  // JDK 8 has no event for G1's cleanup. What that frees was dead by the last pause already.
  if (vm_.layout.jdk_major != 8) return;
  for (const Space& space : last_seen_) {
    if (space.young() || (space.kind == SpaceKind::kHumongous && !objects_.klass_of(space.range.begin))) continue;
    if (!survives_in_place(space, now)) vacate(space.range, Tracking::kExact);
  }
  last_seen_.assign(now.begin(), now.end());
}

void CollectionTracker::note_state(Spaces spaces) {
  note_unannounced_frees(spaces);
  known_.assign(spaces.begin(), spaces.end());
}

void CollectionTracker::begin_pause(Spaces before, uint64_t time_ns) {
  note_unannounced_frees(before);
  collection_ = {.number = collection_.number + 1, .start_ns = time_ns, .used_before = total_size(before)};
  collections_before_ = vm_.heap.collections();
  full_collections_before_ = vm_.heap.full_collections();
}

CollectionKind CollectionTracker::classify(Spaces before, Spaces after) const {
  if (vm_.heap.full_collections() != full_collections_before_) return CollectionKind::kFull;
  if (vm_.heap.collections() == collections_before_) return CollectionKind::kOther;
  // From JDK 20, G1 counts its remark and cleanup pauses as collections.
  const bool evacuated =
      vm_.heap.collector() != format::Collector::kG1 ||
      std::any_of(before.begin(), before.end(),
                  [&](const Space& space) { return space.young() && !survives_in_place(space, after); }) ||
      std::any_of(after.begin(), after.end(), [&](const Space& space) {
        return space.kind == SpaceKind::kOld && !space_at(before, space.range.end - 1);
      });
  return evacuated ? CollectionKind::kYoung : CollectionKind::kOther;
}

bool CollectionTracker::flush_moves() {
  const format::Bytes runs = move_encoder_.take();
  return runs.empty() || moves_.put(format::Moves{collection_.number, runs});
}

bool CollectionTracker::read_forwarding_pointers(AddressRange range, Address space_end) {
  const memory::Memory& memory = vm_.structs.memory();
  const AddressRange heap = vm_.heap.reserved();
  Address object = range.begin;
  while (object < range.end) {
    const auto mark = memory.load_or_zero<uint64_t>(object);
    const bool moved = (mark & kForwardedTag) == kForwardedTag;
    const Address copy = moved ? Address(mark - kForwardedTag) : object;
    if (!heap.contains(copy)) return false;

    // Only the copy is whole: the collector reuses an old array's length, and a compact header holds the class.
    const Address klass = objects_.klass_of(vm_.layout.compact_klass_shift != 0 ? copy : object);
    hotspot::LiveObjects::Shape& shape = shapes_[klass.value * 0x9e3779b97f4a7c15 >> 56];
    if (shape.klass != klass) shape = objects_.shape_of(klass);
    const uint64_t size = objects_.size_of(copy, shape);
    if (size == 0 || size > space_end - object) return false;

    if (moved && !move_encoder_.has_room() && !flush_moves()) return false;
    if (moved) move_encoder_.add({{object, object + size}, copy});
    object += size;
  }
  return object == range.end;
}

void CollectionTracker::track(const Space& space, Spaces after, CollectionKind kind) {
  const bool evacuating = kind == CollectionKind::kYoung;
  if (!(evacuating && space.young()) && survives_in_place(space, after)) return;
  if (!evacuating || space.kind == SpaceKind::kHumongous) return vacate(space.range, Tracking::kExact);

  // Eden may already hold the allocation that caused the pause, which is not yet written. Any other use of the range
  // means that evacuation failed or that the forwarding pointers are gone.
  const Space* const reused = space_at(after, space.range.begin);
  if (reused != nullptr && (reused->kind != SpaceKind::kEden || reused->range == space.range)) {
    return vacate(space.range, Tracking::kLost);
  }

  // Walking the objects that were born since would cost as much as eden is large, and no state holds them.
  const Space* const known = space_at(known_, space.range.begin);
  const Address known_end = !space.young() ? space.range.end
                            : known != nullptr && known->kind == space.kind
                                ? std::min(known->range.end, space.range.end)
                                : space.range.begin;
  const bool whole = read_forwarding_pointers({space.range.begin, known_end}, space.range.end);
  // A walk that went astray may have taken anything for a forwarding pointer.
  if (!whole) move_encoder_.take();
  vacate({space.range.begin, known_end}, whole && flush_moves() ? Tracking::kExact : Tracking::kLost);
  vacate({known_end, space.range.end}, Tracking::kNewborn);
}

CollectionKind CollectionTracker::end_pause(Spaces before, Spaces after, uint64_t time_ns) {
  collection_.kind = classify(before, after);
  collection_.end_ns = time_ns;
  collection_.used_after = total_size(after);
  collections_.put(collection_);

  shapes_.fill({});
  if (collection_.kind != CollectionKind::kFull) {
    for (const Space& space : before) track(space, after, collection_.kind);
  }
  if (collection_.kind != CollectionKind::kOther) known_.assign(after.begin(), after.end());
  last_seen_.assign(after.begin(), after.end());
  return collection_.kind;
}

}  // namespace heapreel::preload
